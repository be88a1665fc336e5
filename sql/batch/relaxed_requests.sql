-- One row per request for which a diversity rule could not be met.
select distinct members.request_id
from batch.reranked
inner join batch.members using (request)
where reranked.relaxed
order by members.request_id;
