-- One row per `last_seq` of `cursors` and window of `sizes` (ascending), with the tick at which it ends.
-- The shortest window ends at the cursor. Each longer one moves in steps of the one before, which covers the
-- events since, so requests that are close in time share their counts.
create or replace macro features.ticks_of(cursors, sizes) as table
    with windows as (
        select size, coalesce(lag(size) over (order by size), 1) as step
        from unnest(sizes::integer[]) as listed (size)
    )

    select asked.last_seq, windows.size, windows.step, asked.last_seq // windows.step as tick
    from query_table(cursors) as asked
    cross join windows;
