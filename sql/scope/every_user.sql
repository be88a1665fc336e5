-- One request per user, all at one time.
select user_id as request_id, user_id, $as_of::timestamp as as_of
from features.users
order by user_key;
