-- One row per item or user of a stored table and a staged one, each of which has its id as the first column.
-- A stored row takes the staged values, and keeps its own in the columns that the staged table lacks.
with staged as (select *, #1 as recsys_id from query_table($staged)),

stored as (select *, #1 as recsys_id from query_table($stored)),

other_columns as (select columns(lambda name: not list_contains($staged_columns, name)) from stored)

select * exclude (recsys_id) from stored
anti join staged using (recsys_id)
union all by name
select * exclude (recsys_id) from staged
left join other_columns using (recsys_id);
