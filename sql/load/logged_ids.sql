-- Notes the stored log's item ids or user ids, one a row.
create or replace table incoming.logged_ids as
select distinct if($id_column = 'item_id', item_id, user_id) as id from raw.events;
