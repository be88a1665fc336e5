-- One row per accuracy metric of the scores in `fit.scores` on the validation targets.
with ranks as (
    select
        request, item_key, row_number() over (partition by request order by score desc, item_key asc) as rank
    from fit.scores
),

validation_hits as (
    select 'ranked' as stage, targets.request as request_id, ranks.rank
    from fit.validation_targets as targets
    left join ranks using (request, item_key)
)

select metric, features.exact_sum(value) / count(*) as value
from eval.accuracy_of('validation_hits')
group by metric
order by metric;
