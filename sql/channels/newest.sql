-- Every offered item, the newest first and undated ones last. It shows new items and keeps lists full.
create or replace table channels.newest as
with chart as (
    select item_key, dated_at, row_number() over (order by dated_at desc nulls last, item_key asc) as place
    from work.offered
)

select
    requests.request,
    chart.item_key,
    if(chart.dated_at is null, -30, -features.log_seconds(chart.dated_at, requests.as_of)) as score
from work.requests
inner join chart on requests.depth >= chart.place;
