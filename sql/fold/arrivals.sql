-- One row about the events after `$last_position`, which the features lack.
select
    count(*) as events,
    min(occurred_at) as first_at,
    max(position) as last_position,
    count(event_type) as typed_events,
    count(distinct user_id) - (
        select count(*) from features.users
        semi join (
            select user_id from raw.events
            where position > $last_position
        ) using (user_id)
    ) as new_users,
    count(distinct item_id) - (
        select count(*) from features.items
        semi join (
            select item_id from raw.events
            where position > $last_position
        ) using (item_id)
    ) as new_items,
    -- A new type, or one above all that is liked so far, may change what counts as bought.
    count(*) filter (
        where coalesce(event_type, '') not in (
            select kinds.event_type from raw.event_types as kinds
            where kinds.worth <= $top_worth::float or not kinds.liked
        ) and (event_type is not null or $top_worth::float < 1)
    ) > 0 as may_raise_worth
from raw.events
where position > $last_position;
