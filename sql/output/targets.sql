-- The batch's rows of eval.targets.
select
    targets.user_id as request_id,
    catalogue.item_id,
    targets.liked,
    targets.low,
    targets.is_target,
    catalogue.item_code > 1 as in_catalogue,
    scores.score
from scope.holdout_targets as targets
semi join work.batch using (request)
-- This join supplies `candidate` to the next.
left join work.candidates using (request, item_key)  -- noqa: ST11
left join work.scores using (candidate)
inner join scope.catalogue using (item_key);
