-- Deletes a run from every table that records runs.
delete from eval.baselines
where run_id = $run_id;

delete from eval.ranks
where run_id = $run_id;

delete from stages.catalogue
where run_id = $run_id;

delete from stages.features
where run_id = $run_id;

delete from eval.items
where run_id = $run_id;

delete from eval.metrics
where run_id = $run_id;

delete from eval.targets
where run_id = $run_id;

delete from stages.final
where run_id = $run_id;

delete from stages.reranked
where run_id = $run_id;

delete from stages.ranked
where run_id = $run_id;

delete from stages.merged
where run_id = $run_id;

delete from stages.recall
where run_id = $run_id;

delete from stages.requests
where run_id = $run_id;

delete from stages.runs
where run_id = $run_id;
