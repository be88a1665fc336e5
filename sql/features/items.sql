-- One row per item of the item table or the log. `item_key` numbers them in id order, and breaks all ties.
create or replace table features.items as
select
    row_number() over (order by features.natural_order(item_id))::integer as item_key,
    item_id,
    coalesce(listed.title, logged_titles.title) as title,
    listed.available_from,
    listed.available_until,
    listed.item_id is not null as is_listed
from (select distinct item_id from raw.events) as logged
full join raw.items as listed using (item_id)
left join raw.logged_titles using (item_id)
order by item_key;
