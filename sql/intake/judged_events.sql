-- One row per event of `intake.events` that the log's rules do not leave out: whether it is liked, and its
-- fault, if it has one.
with rules as (
    select
        *,
        coalesce(options ->> '$.ignored_events[*]', []) as ignored,
        list_concat(ignored, options ->> '$.liked_events[*]', unliked_events) as mapped
    from meta.log
)

select
    events.*,
    raw.is_liked(rating, lower(event_type), liked_from, unliked_events) as liked,
    coalesce(raw.worth(lower(event_type), options), if(liked, 1, -1)) as worth,
    event_type is null or worth >= 0.5 as in_cart,
    case raw.verdict(rating, lower(event_type), rating_min, rating_max, ignored, mapped)
        when 'unreadable rating' then 'a rating that is no number. Use None for no rating'
        when 'rating outside the scale'
            then format('the rating {:g}, outside the scale {:g} to {:g}', rating, rating_min, rating_max)
        when 'unmapped event type' then 'the type ' || event_type || if(
                len(mapped) = 0,
                ', but the log has no event types. Leave the type out',
                format(', which is none of {}', mapped)
            )
    end as fault
from intake.events
cross join rules
where
    raw.verdict(rating, lower(event_type), rating_min, rating_max, ignored, mapped)
    is distinct from 'ignored';
