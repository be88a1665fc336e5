-- Adds a staged table's users. A stored user takes the staged values, and keeps those of other columns.
create or replace table raw.users as
with staged as (select * from query_table($staged)),

other_columns as (
    select columns(lambda name: name = 'user_id' or not list_contains($staged_columns, name)) from raw.users
)

select * from raw.users
anti join staged using (user_id)
union all by name
select * from staged
left join other_columns using (user_id);
