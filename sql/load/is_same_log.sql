-- One row: whether the staged log is of the same shop as the stored one. Ids alone prove nothing, since many
-- logs count theirs from 1. It must share events, or take up where the stored one ends, with known items.
with stored as (
    select count(*) as events, min(occurred_at) as first_at, max(occurred_at) as last_at from raw.events
),

staged as (
    select
        count(*) filter (where occurred_at <= (select stored.last_at from stored)) as early_events,
        count(*) as events,
        min(occurred_at) as first_at,
        avg(
            (
                item_id in (select items.item_id from raw.items)
                or item_id in (select logged.item_id from raw.events as logged)
            )::integer
        ) as known_share
    from incoming.events
),

shared as (
    select count(*) as events
    from incoming.events
    semi join raw.events as logged using (user_id, item_id, occurred_at)
)

select
    case
        when shared.events > 0.25 * least(stored.events, staged.early_events) then true
        else
            staged.known_share >= 0.2
            and (stored.events = 0 or (
                staged.early_events <= 0.05 * staged.events
                and staged.first_at - stored.last_at
                <= greatest(stored.last_at - stored.first_at, interval 31 day)
            ))
    end as is_same
from stored
cross join staged
cross join shared;
