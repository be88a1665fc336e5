-- Whether an event with this rating and type counts as liked, by the log's rules.
create or replace macro raw.is_liked(rating, event_type, liked_from, unliked_events) as (
    coalesce(rating >= liked_from, true) and not coalesce(list_contains(unliked_events, event_type), false)
);
