-- One request per user. Anonymous sessions are left out, unless the log has nothing else.
select user_id as request_id, user_id, null::timestamp as as_of
from features.users
qualify not is_session or bool_and(is_session) over ()
order by features.natural_order(user_id);
