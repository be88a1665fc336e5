-- The worth of an event type, from -1 to 1, by the log's `options`. It is null for a type that they lack.
create or replace macro raw.worth(event_type, options) as (
    case
        when event_type = 'purchase' then 1
        when event_type = 'cart' then 0.5
        when event_type = 'wishlist' then 0.3
        when event_type = 'view' then 0.1
        when event_type = 'impression' then 0
        when event_type = 'return' then -1
        when list_contains(options ->> '$.liked_events[*]', event_type) then 1
        when list_contains(options ->> '$.unliked_events[*]', event_type) then -0.1
    end::float
);
