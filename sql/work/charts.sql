-- One row per trending window, tick and offered item that was liked more than once in it, with its place.
create or replace table work.charts as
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
where activity.likes > 1;
