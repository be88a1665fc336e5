-- One row per request and merged item, at most `budget` a request. Channels take turns, there and back.
-- `proposals` has `request`, `item_key`, `rank` and `channel_index` (from 0). `sizes` has a number for each
-- channel: one with half the size of another sits out every second round. `source_bits` has a bit for each
-- channel that proposed the item, and `early_bits` for those that did so within their sizes.
create or replace macro stages.snake_merge(proposals, sizes, budget) as table
    with visits as (
        -- A skipped candidate uses up its visit, so a proposal's turn follows from its rank alone.
        select
            request,
            item_key,
            channel_index,
            (rank - 1) * list_max(sizes) // sizes[channel_index + 1] as lap,
            lap * len(sizes)
            + case when lap % 2 = 0 then channel_index else len(sizes) - 1 - channel_index end as turn
        from query_table(proposals)
    ),

    first_visits as (
        select
            request,
            item_key,
            min(turn) as turn,
            arg_min(channel_index, turn) as source_index,
            bit_or(1::bigint << channel_index) as source_bits,
            bit_or(case when lap < list_max(sizes) then 1::bigint << channel_index else 0 end) as early_bits
        from visits
        group by request, item_key
    )

    select
        request,
        item_key,
        row_number() over (partition by request order by turn) as rank,
        source_index,
        source_bits,
        early_bits
    from first_visits
    qualify rank <= budget;
