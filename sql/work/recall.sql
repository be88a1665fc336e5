-- One row per request, channel and proposed item. The rows of `best_eligible` fill it.
create or replace table work.recall as
select request, 0 as item_key, 0::float as score, 0 as rank, 0 as channel_index
from work.requests
where false;
