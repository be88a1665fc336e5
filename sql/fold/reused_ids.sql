-- Sets aside the events of `$events` that were left out because another user's or item's event has their id.
insert into raw.rejected_events by name
select distinct
    'live' as source_name,
    arrived.user_id,
    arrived.item_id,
    arrived.rating,
    arrived.occurred_at,
    arrived.event_type,
    'reused event id ' || event_id as reason
from raw.events as stored
inner join query_table($events) as arrived using (event_id)
anti join meta.erased_in($events) as gone on arrived.user_id = gone.user_id
where stored.user_id != arrived.user_id or stored.item_id != arrived.item_id;
