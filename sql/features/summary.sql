-- One row: the size and span of the log. `fingerprint` changes when any event, or the way of splitting, does.
-- `top_worth` is the worth of what counts as bought. A log with a funnel has types of several positive
-- worths, and a shop's log has a funnel or purchases. A log of mostly ratings is neither.
create or replace view features.summary as
with kinds as (
    select
        coalesce(list(event_type order by event_type), []) as event_types,
        count(distinct worth) filter (where worth > 0) > 1 as has_steps,
        count(*) filter (where liked and is_purchase) > 0 as has_purchases
    from raw.event_types
)

select
    totals.events,
    totals.liked_events,
    (totals.contacts - totals.first_contacts) / greatest(totals.contacts, 1) as repeat_share,
    (select count(*) from features.users) as users,
    (select count(*) from features.items) as items,
    totals.first_at,
    totals.last_at,
    hex(xor(totals.digest, md5_number_lower(log.split))) as fingerprint,
    totals.top_worth,
    kinds.has_steps and 2 * totals.ratings <= totals.contacts as has_funnel,
    (kinds.has_steps or kinds.has_purchases) and 2 * totals.ratings <= totals.contacts as is_shop,
    kinds.event_types
from features.totals
cross join kinds
cross join meta.log;
