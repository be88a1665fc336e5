-- One row: whether the stage `judged` is `better` than the best of the `baselines` by NDCG@20, `worse`, or
-- `not distinguishable`. `hits` is as for eval.accuracy_of. `difference` is paired, and `margin` is half the
-- width of its 95% interval. `lift`, `lower` and `upper` are the same as shares of the baseline's figure.
create or replace macro eval.verdict_of(hits, judged, baselines) as table
    with ndcgs as (
        select stage, request_id, value from eval.accuracy_of(hits)
        where metric = 'ndcg@20'
    ),

    best as (
        select
            theirs.stage as baseline,
            count(*) as requests,
            features.exact_sum(ours.value) / requests as ndcg,
            features.exact_sum(theirs.value) / requests as baseline_ndcg,
            ndcg - baseline_ndcg as difference,
            -- Five requests that all fall one way do so by chance more than once in twenty times. The
            -- series turns the normal interval into Student's, which is wider for few requests.
            case
                when count(*) filter (where abs(ours.value - theirs.value) > 1e-9) > 5
                    then
                        eval.margin(ours.value - theirs.value)
                        * (1 + 1.21 / (requests - 1) + 1.44 / (requests - 1) ** 2 + 1.5 / (requests - 1) ** 3)
            end as margin
        from ndcgs as ours
        inner join ndcgs as theirs using (request_id)
        where ours.stage = judged and list_contains(baselines, theirs.stage)
        group by theirs.stage
        order by baseline_ndcg desc, list_position(baselines, theirs.stage) asc
        limit 1
    )

    select
        case
            when difference > margin then 'better'
            when difference < -margin then 'worse'
            else 'not distinguishable'
        end as verdict,
        *,
        difference / nullif(baseline_ndcg, 0) as lift,
        (difference - margin) / nullif(baseline_ndcg, 0) as lower,
        (difference + margin) / nullif(baseline_ndcg, 0) as upper
    from best;
