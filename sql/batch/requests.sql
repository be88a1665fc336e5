-- One row per request of the batch. A channel that reads a chart must go `excluded_items` places beyond its
-- quota to be sure of filling it.
with exclusions as (
    select request, count(*) as items from batch.excluded
    group by request
)

select members.*, coalesce(exclusions.items, 0) as excluded_items
from batch.members
left join exclusions using (request);
