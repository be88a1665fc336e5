-- One row per request, channel and each of its best eligible items, up to the channel's quota.
with eligible as (
    select
        request,
        item_key,
        proposals.part as channel_index,
        proposals.score::float as score,
        least(members.quotas[proposals.part + 1], 99999) as quota,
        offered.item_order
    from batch.proposals
    inner join batch.members using (request)
    inner join moment.offered using (pool, item_key)
    anti join batch.excluded using (request, item_key)
    where quota > 0
),

-- Keeping the best few is three times as fast as sorting all. It takes one number to compare by, so the
-- items' order goes into those digits of a double that a float lacks.
best as (
    select
        request,
        channel_index,
        max_by(
            { 'item_key': item_key, 'score': score },
            score::double - (abs(score)::double + 1e-200) * item_order / 2 ** 50,
            quota
        ) as items
    from eligible
    group by request, channel_index
)

select request, item.item_key, item.score, channel_index, rank
from (select request, channel_index, unnest(items) as item, generate_subscripts(items, 1) as rank from best);
