-- One row per user or item that the log will have after this load.
select 'user' as entity, user_id as id from incoming.events
union
select 'item' as entity, item_id as id from incoming.events
union
select entity, id from incoming.known_ids;
