-- One row per value of the `dimensions`, a list of any of day, scenario, variant, model and channel, for the
-- lists shown from `since` on (null for all). The other dimensions are null. An outcome counts on its list's
-- day, and an item's clicks count once a list. `coverage` is the share of the catalogue that was shown.
create or replace macro live.results_by(dimensions, since) as table
    with earnings as (
        select
            recommendation_id,
            item_id,
            bool_or(not is_order) as is_clicked,
            list(distinct order_key) filter (where is_order) as order_keys,
            sum(revenue) as revenue
        from live.outcomes
        group by recommendation_id, item_id
    ),

    -- An event may name a list that lacks its item.
    places as (
        select recommendation_id, item_id, shown.sources, earnings.* exclude (recommendation_id, item_id)
        from live.shown
        full join earnings using (recommendation_id, item_id)
    )

    select
        case when list_contains(dimensions, 'day') then lists.shown_at::date end as day,
        case when list_has_any(dimensions, ['scenario', 'variant']) then lists.scenario end as scenario,
        case when list_contains(dimensions, 'variant') then lists.variant end as variant,
        case when list_contains(dimensions, 'model') then lists.model end as model,
        case
            when list_contains(dimensions, 'channel')
                then split_part(replace(places.sources, 'cold_start+', ''), '+', 1)
        end as channel,
        count(distinct recommendation_id) as lists,
        count(*) filter (where places.is_clicked) as clicks,
        coalesce(list_unique(flatten(list(places.order_keys) filter (where len(places.order_keys) > 0))), 0)
        ::bigint as orders,
        coalesce(sum(places.revenue), 0) as revenue,
        count(distinct places.item_id) filter (where places.sources is not null)
        / (select count(*) from features.items) as coverage,
        count(distinct recommendation_id) filter (where starts_with(places.sources, 'cold_start'))
        / count(distinct recommendation_id) as cold_start_share
    from live.lists
    left join places using (recommendation_id)
    where coalesce(lists.shown_at >= since::timestamp, true)
    group by 1, 2, 3, 4, 5;  -- noqa: AM06
