-- One row per request: how long its user has waited, and how the user's latest events went.
select
    request,
    wait as log_wait,
    wait = 0 as no_wait,
    events = 0 as no_events,
    ln(1 + events) as log_events,
    ln(1 + session_events) as log_session_events,
    liked_share as user_liked_share,
    last_liked,
    recent_known_share,
    recent_log_popularity
from batch.visits;
