-- One row per request and merged candidate, by its tier and its score. A boost multiplies a score or, if that
-- is a logit, its odds. No score is above an earlier one's, so the tail has that of the head's last.
with boosted as (
    select
        candidates.*,
        marks.* exclude (candidate),
        if(candidates.is_tail, candidates.merged_rank, scores.tier) as tier,
        case
            when candidates.is_tail then null
            when marks.factor is null then scores.score
            when scores.tier < 0 and $scores_are_logits then scores.score + ln(marks.factor)
            else scores.score * pow(marks.factor, sign(scores.score))
        end::float as own_score
    from batch.candidates
    inner join batch.scores using (candidate)
    left join batch.marks using (candidate)
    where candidates.is_merged
)

select
    request,
    item_key,
    source_index,
    source_bits,
    merged_rank,
    is_tail,
    factor,
    quota_numbers,
    place as pinned_place,
    coalesce(min(own_score) over so_far, 0) as score,
    row_number() over so_far as ranked_rank
from boosted
window so_far as (
    partition by request order by tier asc, own_score desc, item_order asc rows unbounded preceding
);
