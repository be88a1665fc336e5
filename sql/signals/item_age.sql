-- One row per candidate that has had an event: its age, and how near in age it is to the latest items.
with latest_debuts as (
    select
        recent.request,
        max(catalogue.first_at) filter (where recent.recency = 1) as last_item_debut,
        features.exact_sum(features.log_seconds(catalogue.first_at, recent.occurred_at))
        / count(*) as usual_age
    from work.recent
    inner join scope.catalogue using (item_key)
    where recent.recency <= 10
    group by recent.request
)

select
    candidates.candidate,
    1 as has_events,
    features.log_seconds(catalogue.first_at, batch.as_of) as log_age,
    ln(1 + batch.last_seq - catalogue.first_seq) as log_age_in_events,
    latest_debuts.usual_age as log_usual_age,
    ln(1 + abs(epoch(catalogue.first_at) - epoch(latest_debuts.last_item_debut))) as log_age_gap,
    catalogue.first_seq > last_events.seq as is_new_since_last_event
from work.candidates
inner join work.batch using (request)
inner join scope.catalogue using (item_key)
left join latest_debuts using (request)
left join work.recent as last_events on candidates.request = last_events.request and last_events.recency = 1
where catalogue.first_seq <= batch.last_seq;
