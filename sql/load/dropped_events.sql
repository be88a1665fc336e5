-- One row: how many stored events the staged log lacks.
select count(*) as events
from raw.events
anti join incoming.matched_events('raw.events', 'incoming.events', false) using (position);
