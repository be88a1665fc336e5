-- The worth of an event type, from -1 to 1: what the log's `options` give it, or else its usual one. It is
-- null for a type that is unknown. Matching names is slow, so call it once a type, and not once an event.
create or replace macro raw.worth(event_type, options, unliked_events) as (
    coalesce(
        map_extract_value(json_extract(options, '$.event_worth')::map (varchar, double), event_type),
        case
            when list_contains(unliked_events, event_type)
                then least(coalesce(raw.usual_worth(event_type), -0.1), 0.1)
            when
                list_contains(options ->> '$.liked_events[*]', event_type)
                and coalesce(raw.usual_worth(event_type), 0) <= 0
                then 1
            else raw.usual_worth(event_type)
        end
    )::float
);
