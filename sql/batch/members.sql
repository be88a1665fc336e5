-- One row per request of the batch, with its cursors and what its rules come to. Its list is the places after
-- `skipped` up to `k`, and takes `depth` candidates. `quotas` has a number of items for each of
-- `$channel_names`, and `max_runs` a longest run for each of `$diversity_attributes`.
create or replace table batch.members (
    request integer, request_id varchar, user_id varchar, user_key integer, as_of timestamp,
    shown_at timestamp, last_seq integer, own_last_seq integer, last_vote integer, rule_set integer,
    k integer, skipped integer, depth integer, pool integer, exclusion varchar, is_ranked boolean,
    is_given boolean, window_seconds bigint, quotas integer[], max_runs integer[]
);
