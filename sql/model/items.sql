-- One row per item that the retriever learns: its catalogue. Codes 0 and 1 are padding and unknown.
select
    item_id,
    (row_number() over (order by item_key) + 1)::integer as item_code,
    event_count,
    liked_count
from features.liked_counts_of('fit.events')
semi join fit.retriever_events using (item_key)
order by item_code;
