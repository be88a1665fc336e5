-- What users have lately met next to the request's latest items. It needs no training, so it knows new items.
-- The log is cut into spans as long as the window. A window lies within two of them, so joining on the span
-- spares each request the steps that only other requests of the batch can see.
with seeds as (
    select
        request,
        history.item_key,
        history.recency,
        members.last_seq,
        members.last_vote,
        members.last_vote // list_max($recall_windows) - unnest([0, 1]) as span
    from batch.history
    inner join batch.members using (request)
    where history.recency <= $recall_seeds
)

select seeds.request, steps.item_key, sum(steps.weight * 60 // seeds.recency) / 720 as score
from seeds
inner join moment.steps on seeds.item_key = steps.seed_key and seeds.span = steps.span
where steps.votes > seeds.last_vote - list_max($recall_windows) and steps.seq <= seeds.last_seq
group by seeds.request, steps.item_key;
