-- Empties the item table, and drops its attribute columns.
create or replace table raw.items as
select item_id, title, available_from, available_until from raw.items
where false;
