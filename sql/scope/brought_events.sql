-- One row per event of `scope.brought` that its request sees and the warehouse lacks, or that has a fault.
-- It falls between the stored events around its time. Without a time, it happens as its request is made.
with timed as (
    select
        brought.* replace (coalesce(brought.occurred_at, asked.as_of) as occurred_at),
        brought.occurred_at as given_at,
        asked.as_of,
        users.user_key,
        items.item_key
    from scope.brought
    inner join scope.asked using (request_id)
    left join features.users using (user_id)
    left join features.items using (item_id)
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
    coalesce(clock.last_seq, 0)
    + row_number() over (partition by timed.request_id order by timed.occurred_at, timed.place)
    / (1 + count(*) over (partition by timed.request_id)) as seq,
    timed.occurred_at,
    timed.rating,
    raw.is_liked(timed.rating, lower(timed.event_type), log.liked_from, log.unliked_events) as liked,
    case
        when timed.rating not between log.rating_min and log.rating_max
            then format('the rating {:g}, outside the scale {:g} to {:g}', rating, rating_min, rating_max)
        when len(event_types.mapped) > 0 and not list_contains(event_types.mapped, lower(timed.event_type))
            then format('the type {}, which is none of {}', timed.event_type, event_types.mapped)
    end as fault
from timed
cross join meta.log
cross join event_types
asof left join scope.clock on timed.occurred_at >= clock.occurred_at
anti join features.events
    on
        timed.user_key = events.user_key
        and timed.item_key = events.item_key
        and timed.given_at = events.occurred_at
where
    timed.occurred_at <= timed.as_of
    and not coalesce(list_contains(event_types.ignored, lower(timed.event_type)), false);
