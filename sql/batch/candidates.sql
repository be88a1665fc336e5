-- One row per request and item to score: the merged items within the budget, and the probes.
-- `candidate` numbers the rows from 0. A probe that was not merged has no `rank`, and never enters a list.
with pairs as (
    select
        merged.request,
        merged.item_key,
        merged.source_index,
        merged.source_bits != $probe_bit and merged.rank <= greatest($merge_budget, members.k) as is_merged,
        if(is_merged, merged.rank, null) as rank,
        if(is_merged, merged.source_bits % $probe_bit, 0) as source_bits,
        coalesce(members.user_key, 0) as user_key,
        members.as_of,
        members.last_seq,
        members.last_vote
    from batch.merged
    inner join batch.members using (request)
    where is_merged or merged.source_bits >= $probe_bit
)

select
    (row_number() over (order by pairs.request, pairs.rank, pairs.item_key) - 1)::integer as candidate,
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
order by candidate;
