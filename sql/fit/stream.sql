-- One row per learnable event of one shard of the users, user by user and in order. A shop's events of the
-- same instant or day are shuffled, so that the order in which they were exported is not what is learned.
select
    events.user_key,
    events.item_code,
    features.reaction(
        events.rating, events.liked, log.low_to, log.rating_max, worth := if($shop, events.worth, null)
    ) as reaction,
    features.log_seconds(lag(events.occurred_at) over own, events.occurred_at)::float as gap,
    case
        when $shop then features.begins_visit(lag(events.occurred_at) over own, events.occurred_at)
        -- Leave-last-out asks for one event, even from inside a basket.
        when $window_rule != 'log_share' then true
        else coalesce(events.occurred_at > lag(events.occurred_at) over own, true)
    end as starts_basket,
    events.is_target,
    if($shop, greatest(events.worth, 0) / summary.top_worth, 1)::float as weight,
    events.in_window
from fit.coded_events as events
cross join meta.log
cross join features.summary
where events.user_key % $shards = $shard
window
    own as (
        partition by events.user_key order by events.occurred_at, if($shop, hash(events.seq), events.seq)
    )
order by events.user_key, events.occurred_at, if($shop, hash(events.seq), events.seq);
