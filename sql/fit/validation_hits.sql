-- One row per validation target and stage, with its rank there (null when absent). The stage `validation` is
-- that of `fit.scores`, and the others are the `$baselines`.
with ranks as (
    select
        'validation' as stage,
        request,
        item_key,
        row_number() over (partition by request order by score desc, item_key asc) as rank
    from fit.scores
    union all
    select * from fit.baseline_ranks
)

select stage, request as request_id, validation_targets.user_id, ranks.rank
from fit.validation_targets
cross join (select unnest(['validation'] || $baselines::varchar[]) as stage)
left join ranks using (stage, request, item_key);
