-- Rows of the item table that share their id with another.
create or replace view checks.duplicate_items as
select *
from raw.items
qualify count(item_id) over (partition by item_id) > 1;
