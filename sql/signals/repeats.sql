-- One row per candidate that its user has met before: how often, in what share of visits, and how long ago.
with visit_counts as (
    select request, count(distinct occurred_at) as visits from batch.history
    group by request
)

select
    candidates.candidate,
    1 as met_before,
    ln(count(*)) as log_times_met,
    count(distinct history.occurred_at) / visit_counts.visits as visit_share,
    features.log_seconds(max(history.occurred_at), candidates.as_of) as log_time_since_met
from batch.candidates
inner join batch.history using (request, item_key)
inner join visit_counts using (request)
group by candidates.candidate, visit_counts.visits, candidates.as_of;
