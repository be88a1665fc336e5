-- The rows of eval.ranks for a batch that asks within visits: one per stage of `$stages` and target.
select 'within_visit:' || stage as stage, targets.user_id as request_id, targets.item_id, lists.rank
from intake.holdout_targets as targets
semi join batch.members using (request)
cross join (select unnest($stages::varchar[]) as stage)
left join batch.judged_lists as lists using (stage, request, item_key)
where targets.is_target;
