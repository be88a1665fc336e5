-- One row per candidate: how many users met its item in training, and the smoothed log-odds of a like.
select
    candidate,
    ln(1 + event_count) as log_event_count,
    ln((liked_count + 2) / (event_count - liked_count + 2)) as liked_log_odds
from batch.candidates;
