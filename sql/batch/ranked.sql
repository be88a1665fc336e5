-- One row per request and merged candidate, by its score.
select
    candidates.request,
    candidates.item_key,
    candidates.source_index,
    candidates.source_bits,
    candidates.rank as merged_rank,
    scores.score,
    row_number() over (partition by candidates.request order by scores.score desc, candidates.item_order asc)
        as ranked_rank
from batch.candidates
inner join batch.scores using (candidate)
where candidates.is_merged;
