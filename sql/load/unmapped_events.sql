-- One row per event type that no option maps, commonest first.
select lower(event_text) as event_type, count(*) as events
from incoming.wanted_rows
where not list_contains($mapped_events::varchar[], lower(event_text))
group by all
order by events desc, event_type asc;
