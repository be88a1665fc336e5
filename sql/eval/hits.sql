-- One row per stage of a run and target, with the target's rank there (null when absent). The run's protocol
-- lists its stages. A baseline counts as one, and so does each channel alone, as `recall:NAME`.
create or replace macro eval.hits(run) as table
    with places as (
        select stage, request_id, item_id, rank from stages.lists
        where run_id = run
        union all
        select baseline as stage, request_id, item_id, rank from eval.baselines
        where run_id = run
        union all
        select 'recall:' || channel as stage, request_id, item_id, rank from stages.recall
        where run_id = run
    ),

    wanted as (
        select request_id, item_id from eval.targets
        where run_id = run and is_target
    ),

    found as (
        select places.* from places
        semi join wanted using (request_id, item_id)
    ),

    stage_names as (
        select unnest(protocol ->> '$.stages[*]') as stage from stages.runs
        where run_id = run
    )

    select stage_names.stage, wanted.request_id, wanted.item_id, found.rank
    from wanted
    cross join stage_names
    left join found using (stage, request_id, item_id);
