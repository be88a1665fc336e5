-- Whether an event of this worth and type counts as liked, by the log's rules.
create or replace macro raw.is_liked(worth, event_type, unliked_events) as (
    worth > 0 and not coalesce(list_contains(unliked_events, event_type), false)
);
