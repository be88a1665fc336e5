-- One row per user or item sighting of the log as it will be. It stands for the stored events until the
-- warehouse is attached, so that checks which need scratch tables can run before its transaction.
create schema memory.raw;

create view memory.raw.events as
select user_id, item_id from incoming.events
union all
select
    case when entity = 'user' then id end as user_id,
    case when entity = 'item' then id end as item_id
from incoming.stored_ids;
