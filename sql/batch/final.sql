-- One row per request and item of its list: the rows of stages.final, with the request's number.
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
from batch.reranked
left join run.sources using (source_bits)
inner join batch.requests using (request)
inner join run.catalogue using (item_key)
where reranked.rank <= requests.k;
