-- One row per stage or baseline of a run and target, with the target's rank there (null when absent).
create or replace macro eval.hits(run) as table
    with places as (
        select stage, request_id, item_id, rank from stages.lists where run_id = run
        union all
        select baseline as stage, request_id, item_id, rank from eval.baselines where run_id = run
    ),

    stage_names as (
        select unnest(protocol ->> '$.stages[*]') as stage from stages.runs where run_id = run
    )

    select stage_names.stage, targets.request_id, targets.item_id, places.rank
    from eval.targets
    cross join stage_names
    left join places using (stage, request_id, item_id)
    where targets.run_id = run and targets.is_target;
