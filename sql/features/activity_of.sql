-- One row per window, tick and item: its events among the window's `size` latest of the whole log.
-- Windows count events, not hours, so they follow the log's pace. `ticks` has `size`, `step` and `tick`: a
-- window that ends at the event tick * step. `first_seq` and `last_seq` bound the part of the log to read.
create or replace macro features.activity_of(ticks, first_seq, last_seq, last_split) as table
    with blocks as (
        select
            windows.size,
            (timeline.seq - 1) // windows.step as block,
            timeline.item_key,
            count(*) as events,
            count(*) filter (where timeline.liked) as likes,
            max(timeline.occurred_at) as last_at
        from features.timeline
        inner join (
            select size, step, min(tick) * step - size as first_read from query_table(ticks)
            group by size, step
        ) as windows on timeline.seq > windows.first_read
        where
            timeline.seq > first_seq
            and features.visible(timeline.seq, timeline.split_order, last_seq, last_split)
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
        max(blocks.last_at) as last_at
    from covered
    inner join blocks using (size, block)
    group by all;
