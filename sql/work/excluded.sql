-- One row per request and item that it must not be shown: seen, or not available at its time.
create or replace table work.excluded as
select request, item_key from work.seen
where not $repeats
union all
select batch.request, offered.item_key
from work.batch
cross join work.offered
where
    not offered.throughout
    and (
        batch.shown_at not between offered.from_time and offered.until_time
        or batch.last_seq < offered.from_seq
    );
