-- One row per user of the user table or the log. `user_key` numbers them in id order.
create or replace table features.users as
select
    row_number() over (order by features.natural_order(user_id))::integer as user_key,
    user_id,
    coalesce(logged.event_count, 0)::integer as event_count
from (
    select user_id, count(*) as event_count from raw.events
    group by user_id
) as logged
full join raw.users using (user_id)
order by user_key;
