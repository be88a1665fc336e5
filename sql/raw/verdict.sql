-- What the log's rules say of an event from a file or a request: `ignored`, its fault, or null if it is fine.
create or replace macro raw.verdict(rating, event_type, rating_min, rating_max, ignored, is_known) as (
    case
        when list_contains(ignored, event_type) then 'ignored'
        when not isfinite(rating) then 'unreadable rating'
        when rating not between rating_min and rating_max then 'rating outside the scale'
        when event_type is not null and not is_known then 'unmapped event type'
    end
);
