-- Adds the events after `$last_position` to their users' counts.
with arrived as (
    select
        user_id,
        count(*) as events,
        coalesce(bool_or(user_id = raw.visitor_id(session_id)), false) as is_session
    from raw.events
    where position > $last_position
    group by user_id
)

update features.users
set event_count = users.event_count + arrived.events, is_session = users.is_session or arrived.is_session
from arrived
where users.user_id = arrived.user_id;
