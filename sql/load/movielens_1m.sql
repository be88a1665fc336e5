-- Stages the three files of MovieLens-1M.
create or replace table incoming.events as
select
    row_number() over () as position,
    user_id,
    item_id,
    try_cast(rating as double) as rating,
    make_timestamp(try_cast(seconds as bigint) * 1000000) as occurred_at
from read_csv(
        $ratings, delim = '::', header = false, quote = '', auto_detect = false,
        columns = { 'user_id': 'varchar', 'item_id': 'varchar', 'rating': 'varchar', 'seconds': 'varchar' }
    );

create or replace table incoming.items as
select
    item_id,
    title,
    string_split(genres, '|') as genres,
    try_cast(regexp_extract(title, '\((\d{4})\)\s*$', 1) as integer) as year,
    year // 10 * 10 as decade
from read_csv(
        $movies, delim = '::', header = false, quote = '', auto_detect = false, encoding = 'latin-1',
        columns = { 'item_id': 'varchar', 'title': 'varchar', 'genres': 'varchar' }
    );

create or replace table incoming.users as
select *
from read_csv(
        $users, delim = '::', header = false, quote = '', auto_detect = false,
        columns = {
            'user_id': 'varchar',
            'gender': 'varchar',
            'age': 'varchar',
            'occupation': 'varchar',
            'zip_code': 'varchar'
        }
    );

create or replace table incoming.log as
select
    'leave-last-out' as split,
    true as is_strict,
    1 as rating_min,
    5 as rating_max,
    4 as liked_from,
    2 as low_to,
    'genres' as genre_attribute;
