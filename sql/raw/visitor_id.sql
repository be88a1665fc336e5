-- The user id under which a session's events are kept if they name no user.
create or replace macro raw.visitor_id(session_id) as ('session:' || session_id);
