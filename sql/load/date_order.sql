-- One row: whether a column's dates, such as 31/03/2024, prove that the day or the month comes first.
with cells as (
    select columns(lambda name: name = $wanted) as cell from query_table($source)
),

dates as (
    select
        cell,
        regexp_extract(cell, '^(\d+)', 1)::integer as first_part,
        regexp_extract(cell, '^\d+\D(\d+)', 1)::integer as second_part
    from cells
    where regexp_matches(cell, '^\d\d?[-/.]\d\d?[-/.]\d{4}')
)

select
    min(cell) as example,
    -- Dates with dots are written day first everywhere.
    bool_or(first_part > 12 or regexp_matches(cell, '^\d+\.')) as day_first,
    bool_or(second_part > 12) as month_first
from dates;
