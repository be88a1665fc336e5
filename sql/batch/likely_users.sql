-- One row per request that may be shown its given item, with the score of the channel `likely`.
select request, members.user_id, coalesce(max(recall.score), 0) as score
from batch.recall
inner join batch.members using (request)
group by request, members.user_id;
