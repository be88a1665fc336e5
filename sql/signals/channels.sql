-- One row per candidate that one channel proposed, with that channel's score and reciprocal rank.
select
    candidates.candidate,
    1 as present,
    if($score_is_count, ln(1 + greatest(recall.score, 0)), recall.score) as score,
    1 / recall.rank as reciprocal_rank
from work.candidates
inner join work.recall using (request, item_key)
where recall.channel_index = $channel_index;
