-- Events that share their event id with one of another user or item. If the column does not identify
-- single events, pass --event-id-column ''.
create or replace view checks.reused_event_ids as
select *
from raw.events
where event_id is not null
qualify count(*) over (partition by event_id) > 1;
