-- One row per item of one visit a user, which begins in a split and buys something. `is_wanted` marks what it
-- buys. The request comes just before the visit or, `within_visit`, before its first cart or purchase. What
-- the rule `exclusion` (seen, bought or none) bars at that time is left out.
create or replace macro features.visit_targets(target_split, exclusion, within_visit) as table
    with buyers as (
        select distinct user_key from features.events
        where split_order = target_split and bought
    ),

    steps as (
        select
            *,
            lag(occurred_at) over (partition by user_key order by seq) as previous_at,
            min(occurred_at) over (partition by user_key) as first_at,
            min(occurred_at) filter (
                where exclusion = 'seen' or (exclusion = 'bought' and (bought or worth <= -0.5))
            ) over (partition by user_key, item_key) as barred_from
        from features.events
        semi join buyers using (user_key)
        where split_order <= target_split
    ),

    visits as (
        select
            *,
            max(occurred_at) filter (where features.begins_visit(previous_at, occurred_at))
                over (partition by user_key order by seq) as began_at
        from steps
        qualify began_at > (
                select max(earlier.occurred_at) from features.events as earlier
                where earlier.split_order < target_split
            )
    ),

    -- A user's first visit is drawn only if no later one buys.
    drawn as (
        select user_key, user_id, began_at, began_at > first_at as is_returning
        from visits
        where bought and coalesce(barred_from >= began_at, true)
        group by user_key, user_id, began_at, first_at
        qualify row_number() over (
                partition by user_key order by is_returning desc, md5(concat(user_id, '@', began_at)) asc
            ) = 1
    ),

    -- No list can be personal before a first visit, so those make up a fifth of the requests at most, unless
    -- too few users return to judge by.
    kept as (
        select user_key, began_at, count(*) filter (where is_returning) over () as returning_users
        from drawn
        qualify
            is_returning
            or returning_users < 30
            or row_number() over (partition by is_returning order by md5(user_id)) <= returning_users // 4
    ),

    asked as (
        select
            *,
            min(occurred_at) filter (where not within_visit or bought or worth >= 0.5)
                over (partition by user_key) as asked_at
        from visits
        semi join kept using (user_key, began_at)
    )

    select
        asked.user_id,
        asked.user_key,
        asked.asked_at - interval 1 microsecond as as_of,
        clock.last_seq,
        asked.item_id,
        asked.item_key,
        bool_or(asked.liked) as liked,
        bool_and(asked.low) as low,
        bool_or(asked.bought) as is_wanted,
        sum(asked.value) filter (where asked.bought) as value
    from asked
    asof join features.clock on asked.asked_at > clock.occurred_at
    where asked.occurred_at >= asked.asked_at and coalesce(asked.barred_from >= asked.asked_at, true)
    group by all;
