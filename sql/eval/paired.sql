-- One row per accuracy metric: a stage of run A against a stage of run B, request by request.
-- `difference` is B less A, and lies between `lower` and `upper` with 95% confidence.
create or replace macro eval.paired(run_a, stage_a, run_b, stage_b) as table
    select
        metric,
        count(*) as requests,
        avg(a.value) as value_a,
        avg(b.value) as value_b,
        avg(b.value - a.value) as difference,
        difference - eval.margin(b.value - a.value) as lower,
        difference + eval.margin(b.value - a.value) as upper
    from eval.request_accuracy(run_a) as a
    inner join eval.request_accuracy(run_b) as b using (request_id, metric)
    where a.stage = stage_a and b.stage = stage_b
    group by metric
    order by metric;
