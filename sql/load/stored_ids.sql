-- One row per user or item of the stored log, with its number of events.
select 'user' as entity, user_id as id, event_count as events from features.users
where not is_session and event_count > 0
union all
select 'item' as entity, items.item_id as id, count(*) as events from features.timeline
inner join features.items using (item_key)
group by all;
