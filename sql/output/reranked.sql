-- The batch's rows of stages.reranked.
select batch.request_id, batch.user_id, catalogue.item_id, reranked.rank, reranked.score, reranked.relaxed
from work.reranked
inner join work.batch using (request)
inner join scope.catalogue using (item_key);
