-- The `quota` best eligible items for each request, from one channel's `request`, `item_key` and `score`.
select
    scores.request,
    scores.item_key,
    scores.score::float as rounded_score,
    row_number() over (partition by scores.request order by rounded_score desc, scores.item_key asc) as rank,
    $channel_index as channel_index
from query_table($scores) as scores
semi join work.offered using (item_key)
semi join work.requests on scores.request = requests.request and list_contains($groups, requests.user_group)
anti join work.excluded using (request, item_key)
qualify rank <= $quota;
