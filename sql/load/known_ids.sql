-- The rows of incoming.known_ids.
select 'user' as entity, user_id as id from features.users
where event_count > 0
union all
select 'item' as entity, item_id as id from features.items
where not is_listed or item_key in (select debuts.item_key from features.debuts);
