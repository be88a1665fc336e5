-- Computes and stores the metrics of an evaluated run.
insert into eval.ranks
select $run_id as run_id, * from eval.hits($run_id);

insert into eval.metrics
select $run_id as run_id, stage, metric, avg(value) as value
from eval.request_accuracy($run_id)
group by stage, metric
union all
select
    $run_id as run_id,
    ranks.stage,
    'revenue_share@20' as metric,
    coalesce(sum(targets.value) filter (where ranks.rank <= 20), 0) / sum(targets.value) as value
from eval.ranks
inner join eval.targets using (run_id, request_id, item_id)
where run_id = $run_id and targets.value > 0
group by ranks.stage
union all
select $run_id as run_id, stage, metric, value from eval.diversity($run_id)
union all
select $run_id as run_id, 'ranked' as stage, metric, value
from eval.discrimination($run_id, $scores_are_probabilities)
union all
select
    $run_id as run_id,
    'recall' as stage,
    unnest(['proposals', 'duplicate_share']) as metric,
    unnest([count(*), 1 - count(distinct row(request_id, item_id)) / nullif(count(*), 0)]) as value
from stages.recall
where run_id = $run_id
union all
select
    $run_id as run_id,
    'recall' as stage,
    unnest(['targets', 'unavailable_targets']) as metric,
    unnest([count(*), count(*) filter (where not in_catalogue)]) as value
from eval.targets
where run_id = $run_id and is_target;
