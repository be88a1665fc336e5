-- What users have lately met next to the request's latest items. It needs no training, so it knows new items.
create or replace table channels.met_together as
with seeds as (
    select recent.request, recent.item_key, recent.recency, batch.last_seq, batch.last_split
    from work.recent
    inner join work.batch using (request)
    where recent.recency <= $recall_seeds
),

steps as (
    select
        seq,
        split_order,
        item_key,
        unnest([previous_key_1, previous_key_2, previous_key_3]) as previous_key,
        unnest([6, 4, 2]) as weight
    from features.timeline
    where seq > $min_seq - list_max($recall_windows) and seq <= $max_seq
),

pairs as (
    select seq, split_order, previous_key as seed_key, item_key, 2 * weight as weight from steps
    union all
    select seq, split_order, item_key as seed_key, previous_key as item_key, weight from steps
),

-- A window spans two spans of its own length, so the join meets only the pairs near each cursor.
seed_spans as (
    select *, last_seq // list_max($recall_windows) - spans.back as span
    from seeds
    cross join (values (0), (1)) as spans (back)
)

select seed_spans.request, pairs.item_key, sum(pairs.weight * 60 // seed_spans.recency) / 720 as score
from seed_spans
inner join pairs
    on seed_spans.item_key = pairs.seed_key and seed_spans.span = pairs.seq // list_max($recall_windows)
where
    pairs.item_key is not null
    and pairs.seq > seed_spans.last_seq - list_max($recall_windows)
    and features.visible(pairs.seq, pairs.split_order, seed_spans.last_seq, seed_spans.last_split)
group by seed_spans.request, pairs.item_key;
