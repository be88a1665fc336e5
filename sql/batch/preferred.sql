-- One row per candidate that a boost, a quota or a pin of its request applies to.
with own as (
    select candidates.candidate, candidates.item_key, preferences.*
    from batch.candidates
    inner join batch.members using (request)
    inner join batch.preferences using (rule_set)
),

matched as (
    select own.* from moment.offered
    inner join own using (pool, item_key)
    union all
    select own.* from run.catalogue
    inner join own using (item_id, item_key)
)

select
    candidate,
    exp(features.exact_sum(ln(factor))) as factor,
    list(number) filter (where share is not null) as quota_numbers,
    min(place) as place
from matched
group by candidate;
