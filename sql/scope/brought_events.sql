-- One row per event of `scope.brought` that its request sees and the warehouse lacks, or that has a fault.
-- It falls between its user's stored events by time. Without a time, it happens as its request is made.
with timed as (
    select
        brought.* replace (coalesce(brought.occurred_at, asked.as_of) as occurred_at),
        brought.occurred_at as given_at,
        asked.as_of,
        asked.is_now,
        users.user_key,
        items.item_key
    from scope.brought
    inner join scope.asked using (request_id)
    left join features.users using (user_id)
    left join features.items using (item_id)
),

stored as (
    select user_key, item_key, occurred_at, max(seq) over (partition by user_key, occurred_at) as last_seq
    from features.events
    semi join timed using (user_key)
),

event_types as (
    select
        coalesce(options ->> '$.ignored_events[*]', []) as ignored,
        list_concat(ignored, options ->> '$.liked_events[*]', unliked_events) as mapped
    from meta.log
)

select
    timed.request_id,
    timed.item_id,
    timed.item_key,
    greatest(clock.last_seq, earlier.last_seq, 0)
    + row_number() over (partition by timed.request_id order by timed.occurred_at, timed.place)
    / (1 + count(*) over (partition by timed.request_id)) as seq,
    timed.occurred_at,
    timed.rating,
    raw.is_liked(timed.rating, lower(timed.event_type), log.liked_from, log.unliked_events) as liked,
    case
        when timed.rating not between log.rating_min and log.rating_max
            then format('the rating {:g}, outside the scale {:g} to {:g}', rating, rating_min, rating_max)
        when timed.event_type is not null and len(event_types.mapped) = 0
            then format('the type {}, but the log has no event types. Leave the type out', timed.event_type)
        when not list_contains(event_types.mapped, lower(timed.event_type))
            then format('the type {}, which is none of {}', timed.event_type, event_types.mapped)
    end as fault
from timed
cross join meta.log
cross join event_types
asof left join scope.clock on timed.occurred_at >= clock.occurred_at
asof left join stored as earlier
    on timed.user_key = earlier.user_key and timed.occurred_at >= earlier.occurred_at
anti join stored as events
    on
        timed.user_key = events.user_key
        and timed.item_key = events.item_key
        and timed.given_at = events.occurred_at
where
    (timed.is_now or timed.occurred_at <= timed.as_of)
    and not coalesce(list_contains(event_types.ignored, lower(timed.event_type)), false);
