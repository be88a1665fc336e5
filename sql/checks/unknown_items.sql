-- Events of a strict log whose item is not in the item table.
create or replace view checks.unknown_items as
select events.*
from raw.events
anti join raw.items on events.item_id = items.item_id
where events.item_id is not null and (select log.is_strict from meta.log);
