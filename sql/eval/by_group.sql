-- One row per user group, stage and accuracy metric of a run.
create or replace macro eval.by_group(run) as table
    select
        requests.user_group,
        accuracy.stage,
        accuracy.metric,
        count(*) as requests,
        avg(accuracy.value) as value
    from eval.request_accuracy(run) as accuracy
    inner join stages.requests on requests.run_id = run and accuracy.request_id = requests.request_id
    group by all
    order by all;
