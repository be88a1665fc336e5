-- One row per request and event that the sequence retriever reads, with the gap since the event before it.
select
    recent.request,
    recent.recency,
    recent.item_key,
    features.reaction(recent.rating, recent.liked, log.low_to, log.rating_max) as reaction,
    features.log_seconds(recent.previous_at, recent.occurred_at) as gap
from work.recent
cross join meta.log
where recent.recency <= $retriever_context;
