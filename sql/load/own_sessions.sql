-- One row per session in which only users of `incoming.named_users` signed in, by its visitor's user id.
with signed_in as (
    select user_id, session_id from raw.events
    union all
    select user_id, session_id from live.lists
)

select raw.visitor_id(session_id) as user_id
from signed_in
where signed_in.user_id != raw.visitor_id(session_id)
group by session_id
having bool_and(signed_in.user_id in (select named_users.user_id from incoming.named_users))
order by session_id;
