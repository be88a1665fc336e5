-- One row per basket and item bought in it, over the log's latest two million events. A basket is an order
-- or, for events that name none, a visit. Its `seq` and `occurred_at` are those of its last event.
with purchases as (
    select
        user_key,
        item_key,
        seq,
        occurred_at,
        order_id,
        features.begins_visit(lag(occurred_at) over (partition by user_key order by seq), occurred_at)
            as begins_visit
    from features.histories
    anti join run.hidden using (seq)
    where bought and seq > (select count(*) - 2000000 from features.timeline)
),

visits as (
    select
        *,
        if(order_id is null, max(seq) filter (where begins_visit) over in_order, null) as visit
    from purchases
    window in_order as (partition by user_key order by seq)
),

baskets as (
    select user_key, max(seq) as seq, max(occurred_at) as occurred_at, list(distinct item_key) as item_keys
    from visits
    group by user_key, order_id, visit
)

select seq, user_key, occurred_at, len(item_keys)::integer as size, unnest(item_keys) as item_key
from baskets
order by seq;
