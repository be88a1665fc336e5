-- One row per request, channel and each of its best eligible items, up to the channel's quota.
with eligible as (
    select
        proposals.request,
        proposals.item_key,
        proposals.score::float as score,
        proposals.part as channel_index,
        requests.quotas[proposals.part + 1] as quota
    from batch.proposals
    inner join batch.requests using (request)
    semi join moment.offered using (pool, item_key)
    anti join batch.excluded using (request, item_key)
    where not requests.is_ranked or list_contains($channel_groups[proposals.part + 1], requests.user_group)
)

select
    * exclude (quota),
    row_number() over (partition by request, channel_index order by score desc, item_key asc) as rank
from eligible
qualify rank <= quota;
