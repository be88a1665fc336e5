-- One row per request that has held-out events.
select distinct
    request, user_id as request_id, user_id, user_key, as_of, as_of as shown_at, last_seq,
    last_seq as own_last_seq, 0 as rule_set
from intake.holdout_targets
order by last_seq, request;
