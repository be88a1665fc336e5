-- One row per learnable event, user by user and in order, for the sequence retriever.
select
    events.user_key,
    coalesce(known.item_code, 1) as item_code,
    features.reaction(events.rating, events.liked, log.low_to, log.rating_max) as reaction,
    features.log_seconds(lag(events.occurred_at) over own, events.occurred_at)::float as gap,
    -- Leave-last-out asks for one event, even from inside a basket.
    $window_rule != 'log_share'
    or coalesce(events.occurred_at > lag(events.occurred_at) over own, true) as starts_basket,
    known.item_code is not null and (events.is_first_contact or $repeats) as is_target,
    events.in_window
from fit.learnable as events
left join model.items as known using (item_id)
cross join meta.log
window own as (partition by events.user_key order by events.seq)
order by events.user_key, events.seq;
