-- One row per request and item of its list: the rows of stages.final, with the request's number.
select
    members.request,
    members.request_id,
    members.user_id,
    reranked.rank::integer as rank,
    catalogue.item_id,
    catalogue.title,
    reranked.score,
    concat_ws(
        '+',
        if($cold_start and latest.recency is null and members.is_ranked, 'cold_start', null),
        coalesce(sources.sources, $channel_names[reranked.source_index + 1]),
        nullif(reranked.rules, ''),
        if(reranked.relaxed, 'diversity_relaxed', null)
    ) as sources,
    reranked.relaxed
from batch.reranked
left join run.sources using (source_bits)
inner join batch.members using (request)
inner join run.catalogue using (item_key)
left join batch.history as latest on members.request = latest.request and latest.recency = 1
where reranked.rank <= members.k and reranked.rank > members.skipped;
