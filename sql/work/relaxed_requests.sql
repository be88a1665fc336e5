-- One row per request for which a diversity rule could not be met.
select distinct batch.request_id
from work.reranked
inner join work.batch using (request)
where reranked.relaxed
order by batch.request_id;
