-- One row per request, channel and each of its best eligible items, up to the channel's quota.
with channels as (
    select request, pool, unnest(quotas) as quota, generate_subscripts(quotas, 1) - 1 as part
    from batch.members
),

-- Keeping the best few is three times as fast as sorting all. It takes one number to compare by, so the
-- items' order goes into those digits of a double that a float lacks.
eligible as (
    select
        request,
        item_key,
        part as channel_index,
        proposals.score::float as own_score,
        own_score::double - (abs(own_score)::double + 1e-200) * offered.item_order / 2 ** 50 as merit,
        least(channels.quota, 99999) as most
    from batch.proposals
    inner join channels using (request, part)
    inner join moment.offered using (pool, item_key)
    anti join batch.excluded using (request, item_key)
    where channels.quota > 0
),

best as (
    select
        request,
        channel_index,
        max_by(item_key, merit, most) as item_keys,
        max_by(own_score, merit, most) as scores
    from eligible
    group by request, channel_index
)

select
    request,
    unnest(item_keys) as item_key,
    unnest(scores) as score,
    channel_index,
    generate_subscripts(item_keys, 1) as rank
from best;
