-- The batch's rows of stages.ranked.
select batch.request_id, batch.user_id, catalogue.item_id, ranked.rank, ranked.score
from work.ranked
inner join work.batch using (request)
inner join scope.catalogue using (item_key);
