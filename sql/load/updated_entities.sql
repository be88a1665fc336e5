-- One row per item or user of a staged table, with the stored values of the columns that it lacks.
-- Both tables have the id as their first column.
with staged as (select *, #1 as recsys_id from query_table($staged)),

stored as (
    select * from (select *, #1 as recsys_id from query_table($stored))
    semi join staged using (recsys_id)
),

other_columns as (select columns(lambda name: not list_contains($staged_columns, name)) from stored)

select * exclude (recsys_id) from staged
left join other_columns using (recsys_id);
