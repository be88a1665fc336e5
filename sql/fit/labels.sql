-- One row per training request and item that its user met afterwards, inside the label window.
-- A mailing gains alike from every liked item. A live request gains most from the next basket or event or, in
-- a shop, from the rest of the visit, each event by its worth.
with later as (
    select
        requests.request,
        requests.starts_visit,
        requests.is_live,
        events.*,
        row_number() over own as place,
        case
            when $shop or not requests.is_live then true
            when $window_rule = 'log_share' then rank() over basket_order = 1
            else place = 1
        end as is_next
    from fit.requests
    inner join fit.window_events as events using (user_key)
    where
        events.seq > requests.last_seq
        and events.is_open
        and (not $shop or events.visit_at <= requests.as_of + interval 1 microsecond)
    window
        own as (partition by requests.request order by events.seq),
        basket_order as (partition by requests.request order by events.occurred_at)
    qualify is_next or place <= 10
),

-- A list's gains count for one at most, so few purchases may be worth more than that.
scales as (
    select
        max(worth) as top_worth,
        quantile_disc(value, 0.9) filter (where bought and value > 0) as high_value
    from fit.window_events
),

gains as (
    select
        later.*,
        case
            when not later.liked then $lists_unliked_gain
            when not $shop then 1
            when $objective = 'value' then if(later.bought, greatest(later.value, 0) / scales.high_value, 0)
            else pow(later.worth / scales.top_worth, $lists_worth_power)
        end as own_gain
    from later
    cross join scales
)

select
    request,
    item_key,
    max(if(is_next, 1, $lists_later_gain / (place - 1)) * own_gain)::float as gain,
    bool_or(low) as low,
    -- A live request is made because its next event is liked, so that one says nothing of the chance.
    bool_or(liked) filter (where place > 1 or not is_live) as was_liked,
    bool_or(if($shop, starts_visit and bought, is_next and liked)) as is_target
from gains
group by request, item_key;
