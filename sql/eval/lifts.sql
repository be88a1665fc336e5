-- One row per stage and accuracy metric of a run: its paired lift over the stage before, from popularity on.
create or replace macro eval.lifts(run) as table
    with accuracy as (select * from eval.request_accuracy(run)),

    steps (step, earlier, later) as (
        values
            (1, 'popular', 'merged'), (2, 'merged', 'ranked'), (3, 'ranked', 'reranked'),
            (4, 'popular', 'imported'), (5, 'buy_again', 'reranked'), (6, 'buy_again', 'imported'),
            (7, 'trending', 'reranked'), (8, 'trending', 'imported'),
            (9, 'recently_viewed', 'reranked'), (10, 'recently_viewed', 'imported'),
            (11, 'best_sellers', 'reranked'), (12, 'best_sellers', 'imported')
    )

    select
        steps.later as stage,
        steps.earlier as over_stage,
        a.metric,
        avg(b.value - a.value) as lift,
        lift - eval.margin(b.value - a.value) as lower,
        lift + eval.margin(b.value - a.value) as upper
    from steps
    inner join accuracy as a on steps.earlier = a.stage
    inner join accuracy as b on steps.later = b.stage and a.request_id = b.request_id and a.metric = b.metric
    group by steps.step, steps.later, steps.earlier, a.metric
    order by steps.step, a.metric;
