-- One row: the size and span of the log. `fingerprint` changes when any event, or its split, does.
-- `top_worth` is the worth of what counts as bought. A log with a funnel has types of several positive
-- worths, and a shop's log has a funnel or purchases. A log of mostly ratings is neither.
create or replace table features.summary as
with kinds as (
    select
        coalesce(list(event_type order by event_type), []) as event_types,
        count(distinct worth) filter (where worth > 0) > 1 as has_steps,
        count(*) filter (where liked and raw.usual_worth(event_type) = 1) > 0 as has_purchases
    from raw.event_types
),

totals as (
    select
        count(*) as events,
        count(*) filter (where liked) as liked_events,
        avg((not is_first_contact)::integer) filter (where worth != 0) as repeat_share,
        (select count(*) from features.users) as users,
        (select count(*) from features.items) as items,
        min(occurred_at) as first_at,
        max(occurred_at) as last_at,
        hex(bit_xor(md5_number_lower(concat_ws(',', seq, user_id, item_id, rating, liked, split_order))))
            as fingerprint,
        coalesce(max(worth) filter (where liked), 1) as top_worth,
        2 * count(rating) > count(*) filter (where worth != 0) as is_rated
    from features.events
)

select
    totals.* exclude (is_rated) replace (coalesce(totals.repeat_share, 0) as repeat_share),
    kinds.has_steps and not totals.is_rated as has_funnel,
    (kinds.has_steps or kinds.has_purchases) and not totals.is_rated as is_shop,
    kinds.event_types
from totals
cross join kinds;
