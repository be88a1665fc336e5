-- One row each for AUC, GAUC and LogLoss on liked against low held-out events: of the ranker's chance that an
-- item is liked or, if it has no such output, of its scores.
create or replace macro eval.discrimination(run, scores_are_probabilities) as table
    with labelled as (
        select request_id, liked, coalesce(like_chance, targets.score) as score from eval.targets
        where run_id = run and (liked or low) and targets.score is not null
    ),

    -- AUC compares all rows, which form the pool named null. GAUC compares rows within each request.
    midranks as (
        select
            pool,
            liked,
            rank() over (partition by pool order by score)
            + (count(*) over (partition by pool, score) - 1) / 2 as midrank
        from labelled, unnest([request_id, null]) as pools (pool)
    ),

    areas as (
        select
            pool,
            count(*) as pool_rows,
            count(*) filter (where liked) as positives,
            (avg(midrank) filter (where liked) - (positives + 1) / 2)
            / nullif(pool_rows - positives, 0) as area
        from midranks
        group by pool
    )

    select 'auc' as metric, any_value(area) as value
    from areas
    where pool is null
    union all
    select 'gauc' as metric, weighted_avg(area, pool_rows) as value
    from areas
    where pool is not null and area is not null
    union all
    select
        'logloss' as metric,
        avg(-ln(greatest(case when liked then score else 1 - score end, 1e-7))) as value
    from labelled
    where scores_are_probabilities;
