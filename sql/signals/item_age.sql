-- One row per candidate that has had an event: its age, and how near in age it is to the latest items.
with latest as (
    select
        request,
        max(seq) as last_event_seq,
        max(first_at) filter (where recency = 1) as last_item_debut,
        features.exact_sum(features.log_seconds(first_at, occurred_at)) / count(*) as usual_age
    from batch.history
    where recency <= 10
    group by request
)

select
    candidates.candidate,
    1 as has_events,
    features.log_seconds(candidates.first_at, candidates.as_of) as log_age,
    ln(1 + candidates.last_vote - candidates.first_vote) as log_age_in_events,
    latest.usual_age as log_usual_age,
    ln(1 + abs(epoch(candidates.first_at) - epoch(latest.last_item_debut))) as log_age_gap,
    candidates.first_seq > latest.last_event_seq as is_new_since_last_event
from batch.candidates
left join latest using (request)
where candidates.first_seq <= candidates.last_seq;
