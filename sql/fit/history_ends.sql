-- One row per user, with the last place in the log before the user's label window: the events kept back to
-- label ranking lists. It is the end of each user's events, or of the whole log.
with permitted as not materialized (
    select user_key, seq, occurred_at from features.histories
    inner join fit.learned_ends using (user_key)
    where histories.worth != 0 and histories.seq <= learned_ends.learned_seq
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
    learned_ends.*,
    coalesce(
        user_cuts.seq, (select max(timeline.seq) from features.timeline semi join log_cut using (occurred_at))
    ) as last_seq
from fit.learned_ends
left join user_cuts using (user_key);
