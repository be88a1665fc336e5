-- One row per event that the model may learn from. `in_window` marks those kept back to label ranking lists:
-- the end of each user's events, or of the whole log.
create or replace table fit.learnable as
with permitted as (
    select * exclude (split) from features.events
    where split_order <= $learned_split
),

placed as (
    select
        *,
        row_number() over (partition by user_key order by seq) as place,
        count(*) over (partition by user_key) as user_events
    from permitted
)

select
    * exclude (place, user_events),
    case $window_rule
        when 'user_share' then place > greatest(floor(user_events * $lists_history_share::decimal(4, 3)), 1)
        when 'user_latest' then place > greatest(user_events - $lists_latest_events, user_events // 2, 1)
        when 'log_share'
            then occurred_at > (select quantile_disc(occurred_at, $lists_history_share) from permitted)
    end as in_window
from placed
order by user_key, seq;
