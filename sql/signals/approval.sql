-- One row per candidate: how often its item was met in training, and the smoothed log-odds that it was liked.
select
    candidate,
    ln(1 + event_count) as log_event_count,
    ln((liked_count + 2) / (event_count - liked_count + 2)) as liked_log_odds
from work.candidates;
