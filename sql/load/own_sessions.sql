-- One row per session in which only users of `incoming.named_users` signed in, by its visitor's user id.
select raw.visitor_id(session_id) as user_id
from raw.events
where events.user_id != raw.visitor_id(session_id)
group by session_id
having bool_and(events.user_id in (select named_users.user_id from incoming.named_users))
order by session_id;
