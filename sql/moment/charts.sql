-- One row per pool, trending window, tick and offered item that several users liked in it, with its place.
select
    offered.pool,
    activity.size,
    activity.tick,
    activity.item_key,
    -- A count would always favour the long windows and a share the short ones, so the score lies between.
    activity.likes / pow(activity.size, 0.75) as score,
    row_number() over (
        partition by offered.pool, activity.size, activity.tick
        order by activity.likes desc, offered.item_order asc
    ) as place
from moment.activity
inner join moment.offered using (item_key)
where activity.likes > 1;
