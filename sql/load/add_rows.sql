-- Adds one file's rows, in order. `row_place` counts from the row below the header.
insert into incoming.rows by name
with numbered as (
    select *, row_number() over () as row_place from incoming.fields
)

select * exclude (is_blank), $file_number as file_number
from numbered
where not is_blank;
