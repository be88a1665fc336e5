-- One row per type of the stored events: how many there are, their worth, and whether they can be liked.
create or replace view raw.event_types as
select
    logged.event_type,
    logged.events,
    -- A type that was liked and is now ignored has lost its entry in the options.
    coalesce(raw.worth(logged.event_type, log.options, log.unliked_events), 1) as worth,
    raw.is_liked(worth, logged.event_type, log.unliked_events) as liked
from (
    select event_type, count(*) as events from raw.events
    where event_type is not null
    group by event_type
) as logged
cross join meta.log;
