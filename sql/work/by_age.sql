-- One row per offered item, with its place: the newest first and undated ones last.
create or replace table work.by_age as
select item_key, dated_at, row_number() over (order by dated_at desc nulls last, item_key asc) as place
from work.offered
order by place;
