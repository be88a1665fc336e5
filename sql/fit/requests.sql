-- One row per request that makes a training list. A user with a label window has a request at its start, like
-- a mailing's, and live requests just before some of its liked events.
with cuts as (
    select
        user_key,
        user_id,
        max(occurred_at) filter (where not in_window) as own_as_of,
        max(seq) filter (where not in_window) as own_seq,
        if($window_rule = 'log_share', max(own_as_of) over (), own_as_of) as as_of,
        if($window_rule = 'log_share', max(own_seq) over (), own_seq) as last_seq
    from fit.learnable
    group by user_key, user_id
    qualify bool_or(in_window) and $window_rule != 'user_latest'
),

-- In a replay nobody can ask from inside a basket. Leave-last-out does ask there.
moments as (
    select distinct
        events.user_key,
        events.user_id,
        events.occurred_at - to_microseconds(($window_rule = 'log_share')::integer) as as_of,
        if($window_rule = 'log_share', clock.last_seq, events.seq - 1) as last_seq
    from (
        select * from fit.learnable
        where in_window and liked and (is_first_contact or $repeats)
    ) as events
    asof join features.clock on events.occurred_at > clock.occurred_at
),

drawn as (
    select user_key, user_id, as_of, last_seq, false as is_live, 0 as turn from cuts
    union all
    select
        *,
        true as is_live,
        row_number() over (partition by user_key order by md5(concat(user_id, '@', last_seq))) - 1 as turn
    from moments
    qualify turn < $lists_live_per_user
),

-- Every user gets a turn before any gets another.
kept as (
    select * from drawn
    order by turn, md5(user_id), is_live
    limit $lists_most
)

select
    row_number() over (order by last_seq, user_key, is_live)::integer as request,
    user_id as request_id,
    * exclude (turn),
    as_of as shown_at,
    last_seq as own_last_seq,
    0 as rule_set,
    -- A serving model has no validation split, so it keeps the requests of an eighth of the users back:
    -- the first eighth that has a live request, since a tiny log leaves some empty.
    not $holdout and md5_number_lower(user_id) % 8 = coalesce(
        min(md5_number_lower(user_id) % 8) filter (where is_live) over (), 0
    ) as for_validation
from kept
order by request;
