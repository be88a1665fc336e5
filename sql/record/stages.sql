-- One row per request and merged candidate, with its columns of stages.merged, ranked and reranked.
select
    members.request_id,
    members.user_id,
    catalogue.item_id,
    reranked.merged_rank,
    $channel_names[reranked.source_index + 1] as source,
    coalesce(sources.sources, source) as sources,
    reranked.ranked_rank,
    reranked.score,
    reranked.rank as reranked_rank,
    reranked.relaxed,
    reranked.rules
from batch.reranked
left join run.sources using (source_bits)
inner join batch.members using (request)
inner join run.catalogue using (item_key);
