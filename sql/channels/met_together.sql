-- What users have lately met next to the request's latest items. It needs no training, so it knows new items.
-- A window touches two spans of its own length, so the join meets only the steps near each cursor.
with seeds as (
    select
        request,
        recent.item_key,
        recent.recency,
        batch.last_seq,
        batch.last_vote,
        batch.last_vote // list_max($recall_windows) - unnest([0, 1]) as span
    from work.recent
    inner join work.batch using (request)
    where recent.recency <= $recall_seeds
)

select seeds.request, steps.item_key, sum(steps.weight * 60 // seeds.recency) / 720 as score
from seeds
inner join work.steps on seeds.item_key = steps.seed_key and seeds.span = steps.span
where
    steps.votes > seeds.last_vote - list_max($recall_windows)
    and features.visible(steps.seq, steps.split_order, seeds.last_seq, $last_split)
group by seeds.request, steps.item_key;
