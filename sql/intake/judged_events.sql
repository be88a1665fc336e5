-- One row per event of `intake.events` that the log's rules do not leave out: whether it is liked, and its
-- fault, if it has one.
with event_types as (
    select
        coalesce(options ->> '$.ignored_events[*]', []) as ignored,
        list_concat(ignored, options ->> '$.liked_events[*]', unliked_events) as mapped
    from meta.log
)

select
    events.*,
    raw.is_liked(events.rating, lower(events.event_type), log.liked_from, log.unliked_events) as liked,
    case
        when not isfinite(events.rating) then 'a rating that is no number. Use None for no rating'
        when events.rating not between log.rating_min and log.rating_max
            then format('the rating {:g}, outside the scale {:g} to {:g}', rating, rating_min, rating_max)
        when events.event_type is not null and len(event_types.mapped) = 0
            then format('the type {}, but the log has no event types. Leave the type out', events.event_type)
        when not list_contains(event_types.mapped, lower(events.event_type))
            then format('the type {}, which is none of {}', events.event_type, event_types.mapped)
    end as fault
from intake.events
cross join meta.log
cross join event_types
where not coalesce(list_contains(event_types.ignored, lower(events.event_type)), false);
