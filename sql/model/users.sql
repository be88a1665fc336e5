-- One row per user that the retriever learns from.
create or replace table model.users as
select distinct user_id
from fit.retriever_events
order by user_id;
