-- Deletes the users of `scope.erased` from the log and every run.
-- An evaluation's request id is its user's id.
delete from eval.baselines
where request_id in (select erased.user_id from scope.erased);

delete from eval.ranks
where request_id in (select erased.user_id from scope.erased);

delete from eval.targets
where request_id in (select erased.user_id from scope.erased);

delete from stages.features
where
    user_id in (select erased.user_id from scope.erased)
    or request_id in (select meta.named_in(erased.user_id) from scope.erased);

delete from stages.final
where
    user_id in (select erased.user_id from scope.erased)
    or request_id in (select meta.named_in(erased.user_id) from scope.erased);

delete from stages.reranked
where
    user_id in (select erased.user_id from scope.erased)
    or request_id in (select meta.named_in(erased.user_id) from scope.erased);

delete from stages.ranked
where
    user_id in (select erased.user_id from scope.erased)
    or request_id in (select meta.named_in(erased.user_id) from scope.erased);

delete from stages.merged
where
    user_id in (select erased.user_id from scope.erased)
    or request_id in (select meta.named_in(erased.user_id) from scope.erased);

delete from stages.recall
where
    user_id in (select erased.user_id from scope.erased)
    or request_id in (select meta.named_in(erased.user_id) from scope.erased);

delete from stages.requests
where
    user_id in (select erased.user_id from scope.erased)
    or request_id in (select meta.named_in(erased.user_id) from scope.erased);

delete from raw.events
where user_id in (select erased.user_id from scope.erased);

delete from raw.users
where user_id in (select erased.user_id from scope.erased);

delete from raw.rejected_events
where user_id in (select erased.user_id from scope.erased);
