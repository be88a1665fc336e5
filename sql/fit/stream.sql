-- One row per learnable event of one shard of the users, user by user and in order.
select
    events.user_key,
    events.item_code,
    features.reaction(events.rating, events.liked, log.low_to, log.rating_max) as reaction,
    features.log_seconds(lag(events.occurred_at) over own, events.occurred_at)::float as gap,
    -- Leave-last-out asks for one event, even from inside a basket.
    $window_rule != 'log_share'
    or coalesce(events.occurred_at > lag(events.occurred_at) over own, true) as starts_basket,
    events.is_target,
    events.in_window
from fit.coded_events as events
cross join meta.log
where events.user_key % $shards = $shard
window own as (partition by events.user_key order by events.seq)
order by events.user_key, events.seq;
