-- One row per stage and target of a run, with the target's rank in that stage (null when absent).
create or replace macro eval.hits(run) as table
    select stage_names.stage, targets.request_id, targets.item_id, lists.rank
    from eval.targets
    cross join (values ('merged'), ('ranked'), ('reranked')) as stage_names (stage)
    left join stages.lists
        on
            lists.run_id = run
            and stage_names.stage = lists.stage
            and targets.request_id = lists.request_id
            and targets.item_id = lists.item_id
    where targets.run_id = run and targets.is_target;
