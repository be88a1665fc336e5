-- One row per request and window of `sizes` (ascending), with the tick at which that window ends for it.
-- The shortest window ends at the cursor. Each longer one moves in steps of the one before, which covers the
-- events since, so requests that are close in time share their counts.
create or replace macro features.ticks_of(requests, sizes) as table
    with windows as (
        select size, coalesce(lag(size) over (order by size), 1) as step
        from unnest(sizes::integer[]) as listed (size)
    )

    select asked.request, windows.size, windows.step, asked.last_seq // windows.step as tick
    from query_table(requests) as asked
    cross join windows;
