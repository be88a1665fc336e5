-- One row per request and item to score. `candidate` numbers the rows from 0. The head, which has a `rank`,
-- is what the model's channels propose within their sizes and the budget, so it is the same for any length of
-- list. The tail follows it in merge order. Rules let further items in, and a probe is in no list.
with kinds as (
    select
        merged.*,
        members.* exclude (request),
        merged.early_bits > 0 and merged.rank <= $merge_budget and members.is_ranked as is_head,
        (merged.source_bits & $entry_bits) > 0 as is_let_in,
        merged.source_bits != $probe_bit and merged.rank <= members.depth as is_within_depth,
        case
            when members.is_given then (merged.source_bits & $given_bits) > 0
            when members.is_ranked then is_head or is_let_in or is_within_depth
            else merged.source_bits != $probe_bit
        end as is_merged
    from batch.merged
    inner join batch.members using (request)
),

pairs as (
    select
        request,
        item_key,
        source_index,
        is_merged,
        rank as merged_rank,
        is_merged and is_ranked and not is_head and not is_let_in as is_tail,
        if(is_head, kinds.rank, null) as rank,
        if(is_merged, if(is_tail, kinds.source_bits, early_bits) % (1 << len($recall_channels)), 0)::integer
            as source_bits,
        coalesce(user_key, 0) as user_key,
        as_of,
        last_seq,
        last_vote
    from kinds
    where is_merged or kinds.source_bits >= $probe_bit
),

in_order as (
    select
        pairs.*,
        catalogue.item_order,
        catalogue.item_code,
        catalogue.first_seq,
        catalogue.first_vote,
        catalogue.first_at,
        catalogue.event_count,
        catalogue.liked_count
    from pairs
    inner join run.catalogue using (item_key)
    order by pairs.request, pairs.rank, pairs.item_key
)

-- An empty window keeps the order of its rows, and so they are sorted only once.
select (row_number() over () - 1)::integer as candidate, * from in_order;
