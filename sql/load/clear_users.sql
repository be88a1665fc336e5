-- Empties the user table, and drops its attribute columns.
create or replace table raw.users as
select user_id from raw.users
where false;
