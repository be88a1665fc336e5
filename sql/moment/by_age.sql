-- One row per pool and offered item, with its place: the newest first and undated ones last.
select
    pool,
    item_key,
    dated_at,
    row_number() over (partition by pool order by dated_at desc nulls last, item_order asc) as place
from moment.offered
order by place;
