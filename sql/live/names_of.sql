-- The names under which a list or an event is matched with others: its user's and its session's.
create or replace macro live.names_of(user_id, session_id) as (
    list_distinct([user_id, raw.visitor_id(session_id)])
);
