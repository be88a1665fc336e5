-- One row per item, with its place in the order of ids, which breaks all ties.
select item_key, row_number() over (order by features.natural_order(item_id))::integer as item_order
from features.items;
