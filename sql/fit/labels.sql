-- One row per training request and item that its user met afterwards, inside the label window.
-- A mailing gains alike from every liked item. A live request gains most from the next basket or event.
with later as (
    select
        requests.request,
        events.item_key,
        events.liked,
        events.low,
        row_number() over own as place,
        not requests.is_live
        or if($window_rule = 'log_share', rank() over basket_order = 1, place = 1) as is_next
    from fit.requests
    inner join fit.learnable as events using (user_key)
    where events.in_window and events.seq > requests.last_seq and (events.is_first_contact or $repeats)
    window
        own as (partition by requests.request order by events.seq),
        basket_order as (partition by requests.request order by events.occurred_at)
    qualify is_next or place <= 10
)

select
    request,
    item_key,
    max(if(is_next, 1, $lists_later_gain / (place - 1)) * if(liked, 1, $lists_unliked_gain))::float as gain,
    bool_or(low) as low,
    bool_or(is_next and liked) as is_target
from later
group by request, item_key;
