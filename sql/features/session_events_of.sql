-- One row per request of `requests` and event that its `session_id` adds to those of its `user_id`. For a
-- signed-in user these are the anonymous events alone, since another user may have shared the device.
create or replace macro features.session_events_of(requests) as table
    select asked.request, events.*
    from query_table(requests) as asked
    inner join features.histories as events using (session_id)
    inner join features.users on events.user_key = users.user_key
    where
        events.worth != 0
        and users.user_id != asked.user_id
        and raw.visitor_id(asked.session_id) in (users.user_id, asked.user_id);
