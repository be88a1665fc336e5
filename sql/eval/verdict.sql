-- One row: eval.verdict_of for a run's last stage, against the run's baselines.
create or replace macro eval.verdict(run) as table
    with judged_hits as (
        select *, request_id as user_id from eval.ranks
        where run_id = run
    ),

    listed as (
        select
            protocol ->> '$.stages[#-1]' as last_stage,
            list_filter(
                protocol ->> '$.stages[*]',
                lambda stage: not regexp_full_match(stage, 'recall:.*|merged|ranked|reranked|imported')
            ) as baseline_names
        from stages.runs
        where run_id = run
    )

    select * from eval.verdict_of(
            'judged_hits', (select listed.last_stage from listed), (select listed.baseline_names from listed)
        );
