-- One row per user that the retriever learns from.
select distinct user_id
from fit.retriever_events
order by user_id;
