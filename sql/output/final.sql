-- The batch's rows of stages.final, with the number of each request.
select
    requests.request,
    requests.request_id,
    requests.user_id,
    reranked.rank::integer as rank,
    catalogue.item_id,
    catalogue.title,
    reranked.score,
    concat_ws(
        '+',
        if(requests.user_group = 'cold_start', 'cold_start', null),
        sources.sources,
        if(reranked.relaxed, 'diversity_relaxed', null)
    ) as sources,
    reranked.relaxed
from work.reranked
inner join scope.sources using (source_bits)
inner join work.requests using (request)
inner join scope.catalogue using (item_key)
where reranked.rank <= $k;
