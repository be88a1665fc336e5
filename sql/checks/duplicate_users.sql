-- Rows of the user table that share their id with another.
create or replace view checks.duplicate_users as
select *
from raw.users
qualify count(user_id) over (partition by user_id) > 1;
