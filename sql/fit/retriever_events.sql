-- One row per event that is a target or part of a history in the retriever's samples.
create or replace view fit.retriever_events as
with likers as (
    select user_key from fit.events
    where liked and (select choices.learns_likes_only from fit.choices)
    group by user_key
    having count(*) > 1
)

select events.user_id, events.user_key, events.item_key
from fit.events
cross join fit.choices
where
    not choices.learns_likes_only
    or (events.liked and events.user_key in (select likers.user_key from likers));
