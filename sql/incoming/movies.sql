-- One row per MovieLens movie of `incoming.cells`, with the year in its title and that year's decade.
select
    * replace (nullif(genres, '(no genres listed)') as genres),
    try_cast(regexp_extract(title, '\((\d{4})\)\s*$', 1) as integer) as year,
    year // 10 * 10 as decade
from incoming.cells;
