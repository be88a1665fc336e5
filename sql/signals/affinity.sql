-- One row per candidate that has a term in common with the latest liked items: how much of those its
-- genres and its other labels, such as a brand, make up, and how far its numbers, such as a price, lie off.
with latest as (
    select request, item_key, recency, 600 // (recency + 2) as weight from batch.history
    where recency <= 20 and liked
),

totals as (
    select request, sum(weight) as total from latest
    group by request
),

wanted as (
    select item_key from latest
    union all
    select item_key from batch.candidates
),

terms as materialized (
    -- Numbers are compared by their distance, so the levels of an attribute share one key.
    select item_key, kind, rarity, level, if(kind = 'number', hash(attribute), term_code) as term_key
    from features.terms_of('wanted', 'model.terms')
),

tastes as (
    select
        latest.request,
        terms.term_key,
        sum(latest.weight) / any_value(totals.total) as share,
        min(latest.recency) as recency,
        features.exact_sum(terms.level * latest.weight) / sum(latest.weight) as level
    from latest
    inner join totals using (request)
    inner join terms using (item_key)
    group by latest.request, terms.term_key
)

select
    candidates.candidate,
    max(tastes.share * terms.rarity) filter (where terms.kind = 'genre') as genre_affinity,
    max(terms.rarity / tastes.recency) filter (where terms.kind = 'genre') as latest_genre_affinity,
    max(tastes.share * terms.rarity) filter (where terms.kind = 'label') as label_affinity,
    max(terms.rarity / tastes.recency) filter (where terms.kind = 'label') as latest_label_affinity,
    1 - max(abs(terms.level - tastes.level)) as level_affinity
from batch.candidates
inner join terms using (item_key)
inner join tastes using (request, term_key)
group by candidates.candidate;
