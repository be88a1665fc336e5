-- One row per step of a run: items a request, and the share of a request's targets that are still among them.
create or replace macro eval.funnel(run) as table
    with wanted as (
        select request_id, item_id, in_catalogue, 1 / count(*) over (partition by request_id) as share
        from eval.targets
        where run_id = run and is_target
    ),

    steps as (
        select distinct 1 as place, 'recall' as step, request_id, item_id from stages.recall
        where run_id = run
        union all
        select 2 as place, 'merged' as step, request_id, item_id from stages.merged
        where run_id = run
        union all
        select 3 as place, 'ranked top 20' as step, request_id, item_id from stages.ranked
        where run_id = run and rank <= 20
        union all
        select 4 as place, 'final' as step, request_id, item_id from stages.final
        where run_id = run
    ),

    totals as (
        select
            count(*) as requests,
            count(*) filter (where request_id in (select w.request_id from wanted as w)) as judged
        from stages.requests
        where run_id = run
    )

    select
        steps.step,
        count(*) / totals.requests as items_per_request,
        coalesce(sum(wanted.share), 0) / totals.judged as targets_kept
    from steps
    left join wanted using (request_id, item_id)
    cross join totals
    group by steps.place, steps.step, totals.requests, totals.judged
    order by steps.place;
