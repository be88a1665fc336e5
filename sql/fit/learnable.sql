-- One row per event that the model may learn from. `in_window` marks those kept back to label ranking lists.
create or replace table fit.learnable as
select
    * exclude (split),
    row_number() over (partition by user_key order by seq)
    > greatest(floor(count(*) over (partition by user_key) * $lists_history_share::decimal(4, 3)), 1)
        as in_window
from features.events
where split_order <= $learned_split
order by user_key, seq;
