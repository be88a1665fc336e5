-- The batch's rows of eval.targets.
select
    targets.user_id as request_id,
    catalogue.item_id,
    targets.liked,
    targets.low,
    targets.is_target,
    catalogue.item_code > 1 as in_catalogue,
    scores.score,
    targets.value,
    nullif(scores.like_chance, 'nan') as like_chance
from intake.holdout_targets as targets
semi join batch.members using (request)
-- This join supplies `candidate` to the next.
left join batch.candidates using (request, item_key)  -- noqa: ST11
left join batch.scores using (candidate)
inner join run.catalogue using (item_key);
