-- Gives each staged movie the year in its title, and that year's decade.
create or replace table incoming.dated_movies as
select
    * replace (nullif(genres, '(no genres listed)') as genres),
    try_cast(regexp_extract(title, '\((\d{4})\)\s*$', 1) as integer) as year,
    year // 10 * 10 as decade
from incoming.movies;
