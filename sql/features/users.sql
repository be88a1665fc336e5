-- One row per user of the user table or the log. `user_key` numbers them in id order.
-- `is_session` marks one that stands for the anonymous events of a session.
create or replace table features.users as
select
    row_number() over (order by features.natural_order(user_id))::integer as user_key,
    user_id,
    coalesce(logged.event_count, 0)::integer as event_count,
    coalesce(logged.is_session, false) as is_session
from (
    select user_id, count(*) as event_count, bool_or(user_id = raw.visitor_id(session_id)) as is_session
    from raw.events
    group by user_id
) as logged
full join raw.users using (user_id)
order by user_key;
