-- One row per item, with what the model knows of it. `item_code` is 1 for an item it does not know.
select
    items.*,
    id_order.item_order,
    debuts.first_seq,
    debuts.first_at,
    debuts.first_vote,
    coalesce(known.item_code, 1) as item_code,
    coalesce(known.event_count, 0) as event_count,
    coalesce(known.liked_count, 0) as liked_count
from features.items
inner join run.id_order using (item_key)
left join run.disguised using (item_key)
left join run.debuts on items.item_key = debuts.item_key and disguised.item_key is null
left join model.items as known on items.item_id = known.item_id and disguised.item_key is null
order by items.item_key;
