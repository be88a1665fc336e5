-- One row: whether a column's dates, such as 31/03/2024, prove that the day or the month comes first,
-- and whether all its values look like a spreadsheet's day numbers for 2000 to 2036, or like dates
-- without separators that would pass for Unix times.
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
    bool_or(second_part > 12) as month_first,
    (
        select bool_and(coalesce(try_cast(cells.cell as double) between 36526 and 50000, false))
        from cells
        where cells.cell is not null
    ) as are_day_numbers,
    (
        select
            case
                when bool_and(regexp_full_match(
                        cells.cell,
                        '(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d[0-2]\d)?'
                        || '|[12]\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d[0-5]\d[0-5]\d)?'
                        || '|(0?[1-9]|[12]\d|3[01])(0[1-9]|[12]\d|3[01])20[0-3]\d([0-2]\d[0-5]\d)?'
                    ))
                    then min(cells.cell)
            end
        from cells
        where cells.cell is not null
    ) as compact_example
from dates;
