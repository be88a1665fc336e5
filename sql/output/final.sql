-- The batch's rows of stages.final, with the number of each request.
select
    batch.request,
    batch.request_id,
    batch.user_id,
    reranked.rank::integer as rank,
    catalogue.item_id,
    catalogue.title,
    reranked.score,
    sources.sources,
    reranked.relaxed
from work.reranked
inner join work.merged using (request, item_key)
inner join work.sources using (source_bits)
inner join work.batch using (request)
inner join scope.catalogue using (item_key)
where reranked.rank <= $k;
