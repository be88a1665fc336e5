-- One row per item code: its events, and how many of them the sequence retriever is trained to predict.
select
    item_code,
    count(*) as events,
    count(*) filter (where is_target and ($with_window or not in_window)) as targets,
    count(*) filter (where is_target and in_window) as window_targets
from fit.coded_events
group by item_code;
