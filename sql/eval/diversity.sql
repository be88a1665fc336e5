-- One row per stage and diversity metric of a run, over the top 20 of all its requests.
create or replace macro eval.diversity(run) as table
    with run_items as (
        select
            *,
            -log2((liked_count + 1) / sum(liked_count + 1) filter (where in_catalogue) over ()) as novelty
        from eval.items
        where run_id = run
    ),

    shown as (
        select stage, request_id, item_id, rank from stages.lists
        where run_id = run and rank <= 20
    ),

    shown_items as (
        select stage, run_items.*, times_shown
        from (
            select stage, item_id, count(*) as times_shown from shown
            group by all
        )
        inner join run_items using (item_id)
    ),

    list_distances as (
        select
            shown.stage,
            avg(1 - list_dot_product(one.unit_vector, other.unit_vector)) as distance
        from shown
        inner join shown as later
            on shown.stage = later.stage and shown.request_id = later.request_id and shown.rank < later.rank
        inner join run_items as one on shown.item_id = one.item_id
        inner join run_items as other on later.item_id = other.item_id
        group by shown.stage, shown.request_id
    ),

    -- Along neighbouring places with the same trait, the rank and the count of that trait rise together, so
    -- their difference names the streak.
    streaks as (
        select
            stage,
            request_id,
            attribute,
            trait,
            rank - row_number() over (
                partition by stage, request_id, attribute, trait order by rank
            ) as streak
        from shown
        inner join (
            select item_id, t.entry.attribute, t.entry.trait from run_items, unnest(traits) as t (entry)
        ) using (item_id)
    )

    select
        stage,
        'catalogue_coverage@20' as metric,
        count(*) filter (where in_catalogue)
        / (select count(*) filter (where in_catalogue) from run_items) as value
    from shown_items
    group by stage
    union all
    select
        stage,
        'genre_coverage@20' as metric,
        count(distinct genre)
        / (select count(distinct genre) from run_items, unnest(genres) as g (genre)) as value
    from shown_items, unnest(genres) as g (genre)
    group by stage
    union all
    select stage, 'novelty@20' as metric, weighted_avg(novelty, times_shown) as value
    from shown_items
    group by stage
    union all
    select stage, 'intra_list_diversity@20' as metric, avg(distance) as value
    from list_distances
    group by stage
    union all
    select stage, 'longest_' || attribute || '_run@20' as metric, max(places) as value
    from (
        select stage, request_id, attribute, trait, streak, count(*) as places from streaks
        group by all
    )
    group by stage, attribute;
