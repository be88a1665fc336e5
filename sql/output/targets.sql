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
inner join work.candidates using (request, item_key)
inner join work.scores using (candidate)
inner join scope.catalogue using (item_key);
