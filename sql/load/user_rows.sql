-- One row per user of `incoming.named_users` that the stored log or a run mentions.
select user_id, bool_or(mentions.is_in_features) as is_in_features
from (
    select user_id, true as is_in_features from features.users
    union all
    select user_id, false as is_in_features from stages.requests
    union all
    select meta.named_in(request_id) as user_id, false as is_in_features from stages.requests
    union all
    select user_id, false as is_in_features from raw.rejected_events
    union all
    select user_id, false as is_in_features from live.lists
) as mentions
semi join incoming.named_users using (user_id)
group by user_id;
