-- One row per user: the places in the log at which their validation and test periods begin. Leave-last-out
-- begins them at the user's last two new items, and a user with fewer than three is a cold start.
create or replace view features.cuts as
with user_periods as (
    select user_key, max(seq, 3) as latest
    from features.histories
    where seq = first_contact_seq and (select log.split = 'leave-last-out' from meta.log)
    group by user_key
),

by_time as (
    select user_key, seq, occurred_at from features.histories
    where worth != 0 and (select log.split = 'time' from meta.log)
),

time_cuts as (
    select [min(occurred_at), max(occurred_at)] as instants
    from (
        select * from features.cut_of('by_time', 0.8)
        union all
        select * from features.cut_of('by_time', 0.9)
    )
),

time_periods as (
    select
        count(*) filter (where timeline.occurred_at <= time_cuts.instants[1]) + 1 as validation_from,
        count(*) filter (where timeline.occurred_at <= time_cuts.instants[2]) + 1 as test_from
    from features.timeline
    cross join time_cuts
)

select
    users.user_key,
    users.user_id,
    coalesce(user_periods.latest[2], time_periods.validation_from) as validation_seq,
    coalesce(user_periods.latest[1], time_periods.test_from) as test_seq,
    coalesce(len(user_periods.latest) < 3, false) as is_cold_start
from features.users
left join user_periods using (user_key)
cross join time_periods;
