-- One row that describes a column of times. It says whether dates such as 31/03/2024 prove that the day or
-- the month comes first. It also says whether all the values would wrongly pass for Unix times, being a
-- spreadsheet's day numbers for 2000 to 2036, or dates without separators.
with cells as (select columns(lambda name: name = $wanted) as cell from query_table($source)),

dates as (
    select cell, regexp_matches(cell, '^\d\d?[-/.]\d\d?[-/.]\d{4}') as has_year_last from cells
    where cell is not null
)

select
    min(if(has_year_last, cell, null)) as example,
    -- Dates with dots are written day first everywhere.
    bool_or(has_year_last and regexp_matches(cell, '^(1[3-9]|[2-9]\d|\d+\.)')) as day_first,
    bool_or(has_year_last and regexp_matches(cell, '^\d+\D(1[3-9]|[2-9]\d)')) as month_first,
    bool_and(coalesce(try_cast(cell as double) between 36526 and 50000, false)) as are_day_numbers,
    bool_and(regexp_full_match(
        cell,
        '(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d[0-2]\d)?'
        || '|[12]\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d[0-5]\d[0-5]\d)?'
        || '|(0?[1-9]|[12]\d|3[01])(0[1-9]|[12]\d|3[01])20[0-3]\d([0-2]\d[0-5]\d)?'
    )) as are_compact,
    min(cell) as first
from dates;
