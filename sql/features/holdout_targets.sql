-- One row per event that a validation or test request is judged on, with that request's time and cursor.
create or replace view features.holdout_targets as
select
    split_order,
    user_id,
    user_key,
    occurred_at as as_of,
    seq - 1 as last_seq,
    item_key,
    liked,
    low
from features.events
where split_order in (2, 3);
