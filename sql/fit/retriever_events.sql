-- One row per event that is a target or part of a history in the retriever's samples.
create or replace view fit.retriever_events as
select user_id, user_key, item_key from fit.events
where not (select choices.learns_likes_only from fit.choices)
union all
select user_id, user_key, item_key from warehouse.features.sampled_events_of('fit.events')
where (select choices.learns_likes_only from fit.choices);
