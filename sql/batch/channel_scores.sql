-- One row per candidate of a request that is not ranked, with the score that its channel gave it.
select candidates.candidate, max(recall.score) as score
from batch.candidates
inner join batch.recall using (request, item_key)
semi join batch.members on candidates.request = members.request and not members.is_ranked
group by candidates.candidate;
