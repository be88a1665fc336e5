-- Events of a strict log that share their user and item with another.
create or replace view checks.duplicate_ratings as
with repeated_pairs as (
    select user_id, item_id
    from raw.events
    where (select log.is_strict from meta.log)
    group by user_id, item_id
    having count(*) > 1
)

select events.*
from raw.events
semi join repeated_pairs using (user_id, item_id);
