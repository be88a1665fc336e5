-- One row per user, with the last place in the log before the user's label window: the events kept back to
-- label ranking lists. It is the end of each user's events, or of the whole log.
with permitted as not materialized (
    select user_key, seq, occurred_at from features.events
    where split_order <= $learned_split
),

whole_log as not materialized (
    select * from permitted
    where $window_rule = 'log_share'
),

log_cut as (select occurred_at from features.cut_of('whole_log', $lists_history_share)),

user_cuts as (
    select user_key, seq, count(*) over (partition by user_key) as user_events from permitted
    where $window_rule != 'log_share'
    qualify
        row_number() over (partition by user_key order by seq) = case $window_rule
            when 'user_share' then greatest(floor(user_events * $lists_history_share::decimal(4, 3)), 1)
            else greatest(user_events - $lists_latest_events, user_events // 2, 1)
        end
)

select
    users.user_key,
    coalesce(
        user_cuts.seq, (select clock.last_seq from features.clock semi join log_cut using (occurred_at))
    ) as last_seq,
    $learned_split as last_split
from features.users
left join user_cuts using (user_key);
