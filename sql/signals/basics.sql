-- One row per candidate: its place in the merge, the length of the history and what the model knows of it.
select
    candidates.candidate,
    bit_count(candidates.source_bits) as source_count,
    1 / candidates.rank as reciprocal_candidate_rank,
    ln(1 + user_groups.history_length) as log_history_length,
    ln(1 + candidates.liked_count) as log_liked_count,
    candidates.item_code > 1 as retrieval_known_item
from batch.candidates
inner join batch.user_groups using (request);
