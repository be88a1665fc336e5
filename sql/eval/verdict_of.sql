-- One row: whether the stage `judged` is `better` than the best of the `baselines` by NDCG@20, `worse`, or
-- `not distinguishable`. `hits` is as for eval.accuracy_of, with each request's `user_id`. `difference` is
-- paired, and `margin` is half the width of its 95% interval, in which a user's requests count as one draw.
-- `lift`, `lower` and `upper` are the same as shares of the baseline's figure.
create or replace macro eval.verdict_of(hits, judged, baselines) as table
    with ndcgs as (
        select stage, request_id, value from eval.accuracy_of(hits)
        where metric = 'ndcg@20'
    ),

    askers as (select distinct request_id, user_id from query_table(hits)),

    by_user as (
        select
            theirs.stage as baseline,
            count(*) as asked,
            features.exact_sum(ours.value) as our_sum,
            features.exact_sum(theirs.value) as their_sum,
            our_sum - their_sum as gain,
            gain - asked * sum(gain) over everyone / sum(asked) over everyone as residual
        from ndcgs as ours
        inner join ndcgs as theirs using (request_id)
        inner join askers using (request_id)
        where ours.stage = judged and list_contains(baselines, theirs.stage)
        group by theirs.stage, askers.user_id
        window everyone as (partition by theirs.stage)
    ),

    best as (
        select
            baseline,
            sum(asked)::bigint as requests,
            features.exact_sum(our_sum) / requests as ndcg,
            features.exact_sum(their_sum) / requests as baseline_ndcg,
            ndcg - baseline_ndcg as difference,
            -- Five users who all fall one way do so by chance more than once in twenty times. The series
            -- turns the normal interval into Student's, which is wider for few users.
            case
                when count(*) filter (where abs(gain) > 1e-8) > 5
                    then
                        eval.margin(residual) / avg(asked)
                        * (1 + 1.21 / (count(*) - 1) + 1.44 / (count(*) - 1) ** 2 + 1.5 / (count(*) - 1) ** 3)
            end as margin
        from by_user
        group by baseline
        order by baseline_ndcg desc, list_position(baselines, baseline) asc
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
