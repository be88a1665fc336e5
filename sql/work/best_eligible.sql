-- One row per request, channel and each of its best eligible items, up to the channel's quota.
-- `parts` has the channels' `request`, `item_key` and `score`, and the index of each as `part`.
with eligible as (
    select parts.request, parts.item_key, parts.score::float as score, parts.part as channel_index
    from parts
    semi join work.offered using (item_key)
    semi join work.requests
        on parts.request = requests.request and list_contains($groups[parts.part + 1], requests.user_group)
    anti join work.excluded using (request, item_key)
)

select *, row_number() over (partition by request, channel_index order by score desc, item_key asc) as rank
from eligible
qualify rank <= $quotas[channel_index + 1];
