-- One row per candidate with a taste score, against the best of its request's candidates.
with shares as (
    select
        candidate,
        score / nullif(greatest(max(score) filter (where rank is not null) over (partition by request), 0), 0)
            as share
    from batch.vector_scores
)

select candidate, ln(1 + 20 * least(greatest(share, 0), 2)) as log_taste_share
from shares
where share is not null;
