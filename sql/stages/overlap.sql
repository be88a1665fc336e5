-- One row per ordered pair of a run's channels: the share of the first's proposals that the second made too.
create or replace macro stages.overlap(run) as table
    with combinations as (
        select list_sort(channel_list) as channel_list, count(*) as items
        from (
            select list(channel) as channel_list from stages.recall
            where run_id = run
            group by request_id, item_id
        )
        group by all
    ),

    pairs as (
        select firsts.channel, seconds.other, sum(combinations.items) as items
        from combinations, unnest(channel_list) as firsts (channel), unnest(channel_list) as seconds (other)
        group by all
    )

    select channel, other, items / max(items) over (partition by channel) as share
    from pairs
    order by channel, other;
