-- One row per candidate: how long its user has waited, and how the user's latest events went.
with latest as (
    select
        recent.request,
        bool_or(recent.liked) filter (where recent.recency = 1) as last_liked,
        avg((recent.item_code > 1)::integer) as recent_known_share,
        features.exact_sum(ln(1 + recent.event_count)) / count(*) as recent_log_popularity
    from work.recent
    where recent.recency <= 5
    group by recent.request
)

select
    candidates.candidate,
    visits.wait as log_wait,
    visits.wait = 0 as no_wait,
    visits.events = 0 as no_events,
    ln(1 + visits.events) as log_events,
    ln(1 + visits.session_events) as log_session_events,
    visits.liked_share as user_liked_share,
    latest.* exclude (request)
from work.candidates
inner join work.visits using (request)
left join latest using (request);
