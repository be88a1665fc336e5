-- Deletes a user from the stored log and from every run. An evaluation's request id is its user's id.
delete from eval.baselines
where request_id = $user_id;

delete from eval.ranks
where request_id = $user_id;

delete from stages.features
where user_id = $user_id;

delete from eval.targets
where request_id = $user_id;

delete from stages.final
where user_id = $user_id;

delete from stages.reranked
where user_id = $user_id;

delete from stages.ranked
where user_id = $user_id;

delete from stages.merged
where user_id = $user_id;

delete from stages.recall
where user_id = $user_id;

delete from stages.requests
where user_id = $user_id;

delete from raw.events
where user_id = $user_id;

delete from raw.users
where user_id = $user_id;

delete from raw.rejected_events
where user_id = $user_id;
