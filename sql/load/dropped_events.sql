-- One row: how many stored events the staged log lacks, once the stored ones have been matched.
select count(*) as events
from raw.events
anti join matched_events using (position);
