-- One row per candidate: how often its item was met in training, and the smoothed log-odds that it was liked.
select
    candidates.candidate,
    ln(1 + catalogue.event_count) as log_event_count,
    ln((catalogue.liked_count + 2) / (catalogue.event_count - catalogue.liked_count + 2)) as liked_log_odds
from work.candidates
inner join scope.catalogue using (item_key);
