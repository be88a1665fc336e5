-- One row per candidate and channel that proposed it within its size, with its score and reciprocal rank.
select
    candidates.candidate,
    recall.channel_index,
    if($score_is_count[recall.channel_index + 1], ln(1 + greatest(recall.score, 0)), recall.score) as score,
    1 / recall.rank as reciprocal_rank
from batch.candidates
inner join batch.recall using (request, item_key)
where recall.rank <= $channel_sizes[recall.channel_index + 1];
