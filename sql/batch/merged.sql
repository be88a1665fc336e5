-- One row per request and proposed or probed item, in merge order. `source_bits` has a bit for each channel
-- that proposed it. What a rule lets in comes last, and so do probes, whose bit is `$probe_bit`.
with offers as (
    select
        request,
        item_key,
        case
            when ((1::bigint << channel_index) & $entry_bits) > 0 then rank + 1000000
            -- An undated item is no news. It only keeps a list full, and takes no place from the others.
            when $channel_names[channel_index + 1] = 'newest' and score = -30 then rank + 10000
            else rank
        end as rank,
        channel_index
    from batch.recall
    union all
    select request, item_key, 2000000 as rank, len($channel_names) as channel_index from batch.probes
)

select * from stages.snake_merge('offers', $channel_sizes, 1000000);
