-- One row per request, channel and each of its best eligible items, up to the channel's quota.
select
    request,
    item_key,
    proposals.score::float as score,
    proposals.part as channel_index,
    row_number() over (
        partition by request, proposals.part order by proposals.score::float desc, offered.item_order asc
    ) as rank
from batch.proposals
inner join batch.members using (request)
inner join moment.offered using (pool, item_key)
anti join batch.excluded using (request, item_key)
qualify rank <= members.quotas[proposals.part + 1];
