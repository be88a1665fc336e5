-- One row per candidate of a request that is not ranked, with the score that its first channel gave it.
-- A later channel only fills the places that the earlier ones leave.
select
    candidates.candidate,
    min(recall.channel_index) as tier,
    arg_min(recall.score, recall.channel_index) as score
from batch.candidates
inner join batch.recall using (request, item_key)
semi join batch.members on candidates.request = members.request and not members.is_ranked
group by candidates.candidate;
