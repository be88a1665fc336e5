-- One row per request and event that the sequence retriever reads, with the gap since the event before it.
select
    history.request,
    history.recency,
    history.item_key,
    features.reaction(
        history.rating, history.liked, log.low_to, log.rating_max, worth := if($shop, history.worth, null)
    ) as reaction,
    features.log_seconds(history.previous_at, history.occurred_at) as gap
from batch.history
cross join meta.log
where history.recency <= $retriever_context;
