-- Gives the rows of a log without times one second each, in the files' order, after `$last_second`.
with numbered as (
    select file_number, row_place, row_number() over (order by file_number, row_place) as place
    from incoming.rows
)

update incoming.rows as target
set time_text = (numbered.place + $last_second)::varchar
from numbered
where target.file_number = numbered.file_number and target.row_place = numbered.row_place;
