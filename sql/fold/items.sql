-- Stores the touched items. New ones get the next keys, in the order of their ids.
create or replace temporary table touched_items as
with named as (
    select distinct id as item_id from touched
    where entity = 'item'
),

known as (select item_id, item_key from features.items semi join named using (item_id)),

listed as (select * from raw.items semi join named using (item_id)),

logged as (select * from raw.logged_titles semi join named using (item_id))

select
    coalesce(
        known.item_key,
        $items + row_number() over (partition by known.item_key order by features.natural_order(item_id))
    )::integer as item_key,
    item_id,
    coalesce(listed.title, logged.title) as title,
    listed.available_from,
    listed.available_until,
    listed.item_id is not null as is_listed,
    item_id in (select withdrawn_items.item_id from raw.withdrawn_items) as is_withdrawn
from named
left join known using (item_id)
left join listed using (item_id)
left join logged using (item_id);

delete from features.items
where item_key in (select touched_items.item_key from touched_items);

insert into features.items select * from touched_items
order by item_key;
