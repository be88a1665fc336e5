-- One row per item that a request of a split (2 validation, 3 test) is judged on, with its time and cursor:
-- features.visit_targets for a shop's log that is split by time, and otherwise features.basket_targets.
-- Unless they are given, `shop` and `exclusion` follow the log, as the settings `shop` and `exclude` do.
create or replace macro features.holdout_targets(
    target_split, repeats, shop := null, exclusion := null, within_visit := false
) as table
    with protocol as (
        select
            log.split = 'time' and coalesce(shop, summary.is_shop) as by_visit,
            coalesce(
                exclusion, case when repeats then 'none' when summary.has_funnel then 'bought' else 'seen' end
            ) as barred
        from meta.log
        cross join features.summary
    )

    select *, liked as is_wanted, null::double as value  -- noqa: AM07
    from features.basket_targets(target_split, repeats)
    where not (select protocol.by_visit from protocol)
    union all by name
    select *
    from features.visit_targets(target_split, (select protocol.barred from protocol), within_visit)
    where (select protocol.by_visit from protocol);
