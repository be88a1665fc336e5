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
        if($cold_start and latest.recency is null, 'cold_start', null),
        sources.sources,
        if(reranked.relaxed, 'diversity_relaxed', null)
    ) as sources,
    reranked.relaxed
from batch.reranked
left join run.sources using (source_bits)
inner join batch.members using (request)
inner join run.catalogue using (item_key)
left join batch.history as latest on members.request = latest.request and latest.recency = 1
where reranked.rank <= members.k;
