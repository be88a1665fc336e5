-- One row per window, tick and item: its votes (see features.timeline) among the log's `size` latest.
-- Windows count votes, not hours, so they follow the log's pace. `ticks` has `size`, `step` and `tick`: a
-- window that ends at the vote tick * step. `first_vote` and `last_seq` bound the part of the log to read,
-- and the events whose `seq` is in the table `hidden` do not count.
create or replace macro features.activity_of(ticks, first_vote, last_seq, hidden) as table
    with blocks as (
        select
            windows.size,
            (timeline.votes - 1) // windows.step as block,
            timeline.item_key,
            count(*) as events,
            count(*) filter (where timeline.liked) as likes,
            count(*) filter (where timeline.bought) as sales,
            max(timeline.occurred_at) as last_at
        from features.timeline
        inner join (
            select size, step, min(tick) * step - size as first_read from query_table(ticks)
            group by size, step
        ) as windows on timeline.votes > windows.first_read
        anti join query_table(hidden) using (seq)
        where timeline.is_vote and timeline.votes > first_vote and timeline.seq <= last_seq
        group by all
    ),

    covered as (
        select size, tick, unnest(range(tick - size // step, tick)) as block
        from (select distinct size, step, tick from query_table(ticks))
    )

    select
        covered.size,
        covered.tick,
        blocks.item_key,
        sum(blocks.events)::integer as events,
        sum(blocks.likes)::integer as likes,
        sum(blocks.sales)::integer as sales,
        max(blocks.last_at) as last_at
    from covered
    inner join blocks using (size, block)
    group by all;
