-- One row per item: its fate for a batch of one request, whose rows of each stage are in `work.own_*`.
with own_items as (
    select
        own_catalogue.*,
        batch.shown_at as as_of,
        not $repeats and catalogue.item_key in (select seen.item_key from work.seen) as is_seen
    from work.own_catalogue
    inner join scope.catalogue using (item_id)
    cross join work.batch
)

select catalogue.item_key, fate.item_id, catalogue.title, fate.* exclude (item_id)
from
    stages.fate_of(
        'own_items', 'work.own_recall', 'work.own_merged', 'work.own_ranked', 'work.own_reranked', $k
    ) as fate
inner join scope.catalogue using (item_id)
order by fate.reranked_rank nulls last, catalogue.item_key;
