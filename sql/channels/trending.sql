-- The items liked most in the latest events of the whole log, each at its best over the trending windows.
create or replace table channels.trending as
with charts as (
    select
        activity.size,
        activity.tick,
        activity.item_key,
        -- Between a count and a share, so that neither the long nor the short windows always win.
        activity.likes / pow(activity.size, 0.75) as score,
        row_number() over (
            partition by activity.size, activity.tick order by activity.likes desc, activity.item_key asc
        ) as place
    from work.activity
    semi join work.offered using (item_key)
    where activity.likes > 1
)

select ticks.request, charts.item_key, max(charts.score) as score
from work.ticks
inner join work.requests using (request)
inner join charts on ticks.size = charts.size and ticks.tick = charts.tick and requests.depth >= charts.place
group by ticks.request, charts.item_key;
