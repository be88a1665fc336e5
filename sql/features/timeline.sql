-- One row per event in the order of the whole log, with the three items its user met just before it.
create or replace table features.timeline as
select
    seq,
    item_key,
    liked,
    split_order,
    occurred_at,
    lag(item_key, 1) over own as previous_key_1,
    lag(item_key, 2) over own as previous_key_2,
    lag(item_key, 3) over own as previous_key_3
from features.events
window own as (partition by user_key order by seq)
order by seq;
