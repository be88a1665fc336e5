-- Gives the rows of a log without times one second each, in the files' order, after the second `$last_second`.
update incoming.rows as target
set time_text = (numbered.place + $last_second)::varchar
from (
    select *, row_number() over (order by file_number, row_place) as place
    from incoming.rows
) as numbered
where target.file_number = numbered.file_number and target.row_place = numbered.row_place;
