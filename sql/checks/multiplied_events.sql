-- Events that a join to the user and item tables would turn into several rows.
create or replace view checks.multiplied_events as
select *
from raw.events
where
    user_id in (select duplicate_users.user_id from checks.duplicate_users)
    or item_id in (select duplicate_items.item_id from checks.duplicate_items);
