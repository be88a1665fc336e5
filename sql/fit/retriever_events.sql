-- One row per event that is a target or part of a history in the retriever's samples.
create or replace table fit.retriever_events as
select user_id, user_key, item_key
from fit.events
where liked or not $learns_likes_only
qualify count(*) over (partition by user_key) > 1 or not $learns_likes_only;
