-- One request per user.
select user_id as request_id, user_id, null::timestamp as as_of
from features.users
order by user_key;
