-- One row per stage of a run and slice of its targets, by user group, history length or item popularity.
-- `head` items hold the first third of the likes in training, `torso` the second, and `tail` the rest.
create or replace macro eval.breakdown(run) as table
    with thirds as (
        select
            item_id,
            in_catalogue,
            3 * (sum(liked_count) over by_likes - liked_count)
            // greatest(sum(liked_count) over (), 1) as third
        from eval.items
        where run_id = run
        window by_likes as (order by liked_count desc, item_id asc)
    ),

    sliced as (
        select
            ranks.stage,
            ranks.request_id,
            coalesce(ranks.rank <= 20, false) as hit,
            list_position(
                list_apply([0, 4, 19, 99, 1e10], lambda most: requests.history_length <= most), true
            ) as length_band,
            case when thirds.in_catalogue then least(thirds.third, 2) + 1 else 4 end::integer as item_band,
            unnest(['user group', 'history length', 'item popularity']) as dimension,
            unnest([0, length_band, item_band]) as place,
            unnest([
                requests.user_group,
                ['0', '1-4', '5-19', '20-99', '100+'][length_band],
                ['head', 'torso', 'tail', 'not in training'][item_band]
            ]) as slice
        from eval.ranks
        inner join stages.requests using (run_id, request_id)
        left join thirds using (item_id)
        where run_id = run
    ),

    per_request as (
        select dimension, place, slice, stage, request_id, avg(hit::integer) as recall from sliced
        group by all
    )

    select
        dimension,
        slice,
        stage,
        count(*) as requests,
        avg(recall) as recall_at_20,
        eval.margin(recall) as margin
    from per_request
    group by dimension, place, slice, stage
    order by dimension desc, place asc, slice asc, stage asc;
