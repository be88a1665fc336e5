-- Notes how busy each stored user and item is, since a small append cannot show which ids are ordinary.
insert into incoming.stored_ids
select 'user' as entity, user_id as id, count(*) as events from raw.events
where coalesce(user_id != raw.visitor_id(session_id), true)
group by all
union all
select 'item' as entity, item_id as id, count(*) as events from raw.events
group by all;
