-- One row per candidate that the retriever knows: its log-probability among the request's candidates, and how
-- sure the retriever is of its favourite.
with below_best as (
    select *, score - max(score) filter (where rank is not null) over (partition by request) as lead
    from work.vector_scores
),

totals as (
    select request, ln(features.exact_sum(exp(lead))) as log_total
    from below_best
    where rank is not null
    group by request
)

select
    below_best.candidate,
    greatest(below_best.lead - totals.log_total, -20) as retriever_log_probability,
    totals.log_total as retriever_doubt
from below_best
inner join totals using (request);
