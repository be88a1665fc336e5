-- One row per item, with all its attributes: what `recommend --where` filters.
create or replace view features.item_details as
select items.item_id, listed.* exclude (item_id)
from features.items
left join raw.items as listed using (item_id);
