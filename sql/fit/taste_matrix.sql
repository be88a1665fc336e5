-- One row per user of one shard and known item, weighted for the taste factorisation. An event at the start
-- of the log counts a seventh of one at its end, and the root of a user's item count damps heavy users.
with pairs as (
    select events.user_key, known.item_code, max(events.seq) as seq, bool_or(events.liked) as liked
    from fit.events
    inner join model.items as known using (item_id)
    where events.user_key % $shards = $shard
    group by events.user_key, known.item_code
)

select
    user_key // $shards as user_row,
    item_code,
    (
        if(liked, 1, 0.5) * exp(2 * (seq / (select max(latest.seq) from pairs as latest) - 1))
        / pow(count(*) over (partition by user_key), 0.25)
    )::float as weight
from pairs
order by user_row, item_code;
