-- One row per item and genre. The first genre has `genre_index` 1.
create or replace table features.item_genres (
    item_key integer, genre varchar, genre_index integer, genre_count integer
);
