-- Gives the touched users who are new the next keys, in the order of their ids.
insert into features.users
with named as (
    select distinct id as user_id from touched
    where entity = 'user'
),

known as (select user_id from features.users semi join named using (user_id))

select
    $users + row_number() over (order by features.natural_order(user_id)) as user_key,
    user_id,
    0 as event_count,
    false as is_session
from named
anti join known using (user_id)
order by user_key;
