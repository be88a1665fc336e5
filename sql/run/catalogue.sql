-- One row per item, with what the model knows of it. `item_code` is 1 for an item it does not know.
with first_events as (
    select item_key, min(first_seq) as first_seq, min(first_at) as first_at, min(first_vote) as first_vote
    from features.debuts
    where split_order <= $last_split
    group by item_key
)

select
    items.*,
    first_events.first_seq,
    first_events.first_at,
    first_events.first_vote,
    coalesce(known.item_code, 1) as item_code,
    coalesce(known.event_count, 0) as event_count,
    coalesce(known.liked_count, 0) as liked_count
from features.items
left join first_events using (item_key)
left join model.items as known using (item_id)
order by items.item_key;
