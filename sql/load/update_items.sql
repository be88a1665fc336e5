-- Adds a staged table's items. A stored item takes the staged values, and keeps those of other columns.
create or replace table raw.items as
with staged as (select * from query_table($staged)),

other_columns as (
    select columns(lambda name: name = 'item_id' or not list_contains($staged_columns, name)) from raw.items
)

select * from raw.items
anti join staged using (item_id)
union all by name
select * from staged
left join other_columns using (item_id);
