-- One row per item, with its title and all its attributes: what `recommend --where` filters.
create or replace view features.item_details as
select items.item_id, items.title, listed.* exclude (item_id, title)
from features.items
left join raw.items as listed using (item_id);
