-- Withdraws the items of `$item_ids` for good.
insert into raw.withdrawn_items
select unnest($item_ids::varchar[]) as item_id
except
select item_id from raw.withdrawn_items;

insert into touched
select 'item' as entity, item_id from features.items
where list_contains($item_ids::varchar[], item_id);
