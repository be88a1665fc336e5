-- The items that the most users have bought in the longest trending window.
with charts as (
    select
        offered.pool,
        activity.size,
        activity.tick,
        activity.item_key,
        activity.sales,
        row_number() over (
            partition by offered.pool, activity.tick order by activity.sales desc, offered.item_order asc
        ) as place
    from moment.activity
    inner join moment.offered using (item_key)
    where activity.size = list_max($recall_windows) and activity.sales > 0
)

select requests.request, charts.item_key, charts.sales as score
from batch.requests
inner join moment.ticks using (last_seq)
inner join charts using (pool, size, tick)
where charts.place <= requests.excluded_items + requests.quotas[$part + 1];
