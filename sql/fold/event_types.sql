-- Counts the types of the events after `$last_position`.
merge into raw.event_types
using (
    select event_type, count(*) as events from raw.events
    where position > $last_position and event_type is not null
    group by event_type
) as arrived on event_types.event_type = arrived.event_type
when matched then update set events = event_types.events + arrived.events
when not matched then insert (event_type, events) values (arrived.event_type, arrived.events);
