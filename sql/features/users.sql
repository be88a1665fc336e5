-- One row per user of the user table or the log. `user_key` numbers them in id order.
create or replace table features.users as
select
    row_number() over (order by features.natural_order(user_id))::integer as user_key,
    user_id
from (
    select user_id from raw.users
    union
    select user_id from raw.events
)
order by user_key;
