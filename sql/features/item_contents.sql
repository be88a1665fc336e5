-- One row per item that has text (its title and text attributes) or a supplied vector, with its genres and
-- a digest of all three.
create or replace table features.item_contents (
    item_key integer, item_id varchar, text varchar, supplied float[], genres varchar[], digest varchar
);
