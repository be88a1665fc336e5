-- One row: how the stored events are read and split.
create table if not exists meta.log (
    split varchar not null,
    -- A strict log (MovieLens) has numeric ids, one rating a pair, and lists every user and item.
    is_strict boolean not null,
    rating_min double,
    rating_max double,
    liked_from double,
    low_to double,
    genre_attribute varchar
);

alter table meta.log add column if not exists unliked_events varchar[];
-- The source options as JSON, which an append reuses.
alter table meta.log add column if not exists options varchar;
-- The names of the columns that were read and passed over, as JSON, which an append follows.
alter table meta.log add column if not exists layout varchar;
