-- One row: the time by which the first `share` of `events` (`user_key`, `seq`, `occurred_at`) had happened.
-- One user cannot fill what comes after it: one with far more events than most counts for a fifth at most.
create or replace macro features.cut_of(events, share) as table
    with sizes as (
        select user_key, count(*) as own_events from query_table(events)
        group by user_key
    ),

    ordinary as (
        select quantile_disc(own_events, 0.9) as many_events, 10 * many_events as most_events from sizes
    ),

    -- A flood does not lengthen the log. It is far more events than most users have, and a twentieth of all.
    ceiling as (
        select
            greatest(ordinary.most_events, sum(least(sizes.own_events, ordinary.most_events)) // 20) as flood
        from sizes
        cross join ordinary
        group by ordinary.most_events
    ),

    lengths as (
        select
            sum(least(sizes.own_events, ceiling.flood)) as total,
            (total - ceil(total * share::decimal(4, 3)))::bigint as later_events,
            greatest(ceil(later_events * greatest(0.2, 2 / count(*))), 20) as most_each
        from sizes
        cross join ceiling
    ),

    surplus as (
        select heavy.seq
        from query_table(events) as heavy
        semi join sizes
            on
                heavy.user_key = sizes.user_key
                and sizes.own_events > (select lengths.most_each from lengths)
                and sizes.own_events > (select 4 * ordinary.many_events from ordinary)
        qualify
            row_number() over (partition by heavy.user_key order by heavy.seq desc)
            > (select lengths.most_each from lengths)
    )

    select counted.occurred_at
    from query_table(events) as counted
    anti join surplus using (seq)
    qualify
        row_number() over (order by counted.seq desc)
        = least((select lengths.later_events from lengths) + 1, count(*) over ());
