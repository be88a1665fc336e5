-- Adds one file's rows, in order. `row_place` counts from the row below the header.
insert into incoming.rows by name
with numbered as (
    select * exclude (other_cells), row_number() over () as row_place from incoming.fields
)

select
    * exclude (first_cell),
    $file_number as file_number,
    regexp_matches(first_cell, '^' || incoming.total_words() || '($|[ :(])') as says_total
from numbered
where first_cell is not null;
