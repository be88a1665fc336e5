-- One row per item of the last catalogue that a build set aside. Columns after `item_id` are as in raw.items.
create table if not exists raw.replaced_items (item_id varchar);
