-- One row per stage and accuracy metric of a run, with the 95% confidence interval of its mean over requests.
create or replace macro eval.intervals(run) as table
    select
        stage,
        metric,
        count(*) as requests,
        avg(accuracy.value) as value,
        greatest(avg(accuracy.value) - eval.margin(accuracy.value), 0) as lower,
        least(avg(accuracy.value) + eval.margin(accuracy.value), 1) as upper
    from eval.request_accuracy(run) as accuracy
    group by stage, metric
    order by stage, metric;
