-- One row per request that makes a training list. A user with a label window has a request at its start, like
-- a mailing's, and live requests just before some of its liked events. A shop's requests are all live: at the
-- start of a visit, or within one. Rule set 1 leaves out all that its user has seen.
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
    qualify bool_or(in_window) and $window_rule != 'user_latest' and not $shop
),

starts as (
    select user_key, user_id, occurred_at, seq, worth, false as starts_visit from fit.window_events
    where (liked or $lists_unliked_gain > 0) and is_open and not ($shop and occurred_at = visit_at)
    union all
    select user_key, user_id, visit_at as occurred_at, seq, worth, true as starts_visit from fit.window_events
    where liked and is_open and $shop
),

-- In a replay nobody can ask from inside a basket. Leave-last-out does ask there.
moments as (
    select
        starts.user_key,
        starts.user_id,
        starts.occurred_at - to_microseconds(($window_rule = 'log_share')::integer) as as_of,
        if($window_rule = 'log_share', clock.last_seq, starts.seq - 1) as last_seq,
        starts.starts_visit,
        if($shop, max(starts.worth), 1) as worth
    from starts
    asof join features.clock on starts.occurred_at > clock.occurred_at
    group by all
),

drawn as (
    select user_key, user_id, as_of, last_seq, false as starts_visit, 1 as worth, false as is_live, 0 as turn
    from cuts
    union all
    select
        *,
        true as is_live,
        row_number() over (
            partition by user_key order by worth desc, starts_visit desc, md5(concat(user_id, '@', last_seq))
        ) - 1 as turn
    from moments
    qualify turn < $lists_live_per_user
),

-- What is worth most comes first. Among those, every user gets a turn before any gets another.
kept as (
    select * from drawn
    order by worth desc, turn asc, md5(user_id) asc, is_live asc
    limit $lists_most
)

select
    row_number() over (order by last_seq, user_key, is_live, as_of)::integer as request,
    user_id as request_id,
    * exclude (turn, worth),
    as_of as shown_at,
    last_seq as own_last_seq,
    -- A serving model has no validation split, so it keeps the requests of an eighth of the users back:
    -- the first eighth that has a live request, since a tiny log leaves some empty.
    not $holdout and md5_number_lower(user_id) % 8 = coalesce(
        min(md5_number_lower(user_id) % 8) filter (where is_live) over (), 0
    ) as for_validation,
    (
        $exclude != 'seen'
        and not for_validation
        and md5_number_lower(concat(last_seq, '@', user_id)) / 2 ** 64 < $lists_new_items_share
    )::integer as rule_set
from kept
order by request;
