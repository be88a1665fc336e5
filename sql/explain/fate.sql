-- One row per item of `$item_ids`: its fate for a batch of one request.
with barred as (
    select item_key, list($rule_names[part + 1]) as rules from batch.excluded
    group by item_key
),

own_items as (
    select
        recorded.* replace (
            recorded.is_permitted and list_has_all(['seen', 'unavailable'], coalesce(barred.rules, []))
                as is_permitted
        ),
        members.shown_at as as_of,
        own.reason as barred_as
    from record.catalogue as recorded
    inner join run.catalogue using (item_id)
    cross join batch.members
    left join barred using (item_key)
    left join features.barred_of('batch.history', 'batch.members') as own using (item_key)
    where list_contains($item_ids::varchar[], recorded.item_id)
),

own_recall as (select * from record.recall),

own_merged as (select item_id, merged_rank as rank from record.stages),

own_ranked as (select item_id, ranked_rank as rank, score from record.stages),

own_reranked as (select item_id, reranked_rank as rank from record.stages)

select catalogue.item_key, fate.item_id, catalogue.title, fate.* exclude (item_id), reranked.rules
from stages.fate_of('own_items', 'own_recall', 'own_merged', 'own_ranked', 'own_reranked', $k) as fate
inner join run.catalogue using (item_id)
left join (select item_id, rules from record.stages) as reranked using (item_id)
order by fate.reranked_rank nulls last, catalogue.item_key;
