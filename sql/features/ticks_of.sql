-- One row per `last_seq` of `cursors` and window of `sizes` (ascending), with the tick at which it ends.
-- The shortest window ends at the cursor. Each longer one moves in steps of the one before, which covers the
-- votes since, so requests that are close in time share their counts.
create or replace macro features.ticks_of(cursors, sizes) as table
    with windows as (
        select size, coalesce(lag(size) over (order by size), 1) as step
        from unnest(sizes::integer[]) as listed (size)
    ),

    tallies as (
        select timeline.seq as last_seq, timeline.votes
        from features.timeline
        semi join query_table(cursors) as asked on timeline.seq = asked.last_seq
    )

    select
        asked.last_seq,
        coalesce(tallies.votes, 0) as last_vote,
        windows.size,
        windows.step,
        last_vote // windows.step as tick
    from query_table(cursors) as asked
    left join tallies using (last_seq)
    cross join windows;
