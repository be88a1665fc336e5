-- Places the new events, and the stored ones after `$first_at`, in their users' histories.
insert into features.histories by name
with users as (
    select user_key, user_id from features.users
    semi join (
        select distinct user_id from raw.events
        where occurred_at >= $first_at
    ) using (user_id)
),

items as (
    select item_key, item_id from features.items
    semi join (
        select distinct item_id from raw.events
        where occurred_at >= $first_at
    ) using (item_id)
),

own as (
    select
        users.user_key,
        items.item_key,
        events.* exclude (position, user_id, item_id),
        ($first_seq - 1 + row_number() over so_far)::integer as seq,
        ($contacts + sum((events.worth != 0)::integer) over so_far)::integer as contacts
    from raw.judged_events as events
    inner join users using (user_id)
    inner join items using (item_id)
    where
        events.occurred_at >= $first_at
        and (events.occurred_at > $first_at or events.position > $last_position)
    window so_far as (order by events.occurred_at, events.position rows unbounded preceding)
    union all by name
    select user_key, item_key, seq, worth from features.histories
    semi join users using (user_key)
)

select
    * exclude (contacts),
    liked and worth = $top_worth::float as bought,
    case
        when worth != 0 then min(case when worth != 0 then seq end) over (partition by user_key, item_key)
    end as first_contact_seq,
    contacts - sum((worth != 0)::integer) over (partition by user_key order by seq rows unbounded preceding)
        as others_before
from own
qualify seq >= $first_seq
order by user_key, seq;
