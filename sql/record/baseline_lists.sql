-- One row per baseline, request and item of its list, for a batch whose channels are the baselines.
-- Where best sellers are one of them, they fill the places that a user's own items leave.
with own as (
    select $channel_names[channel_index + 1] as stage, request, item_key, rank from batch.recall
),

filled as (
    select *, false as is_filler from own
    union all
    select personal.stage, own.request, own.item_key, own.rank, true as is_filler
    from own
    cross join (values ('recently_viewed'), ('buy_again')) as personal (stage)
    where own.stage = 'best_sellers'
),

places as (
    select stage, request, item_key, min(row(is_filler, rank)) as place from filled
    group by stage, request, item_key
)

select stage, request, item_key, row_number() over (partition by stage, request order by place) as rank
from places
qualify rank <= 100;
