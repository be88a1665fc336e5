-- One row per item that has a `row` in the model's content vectors, with a digest of its content then.
create or replace table run.trained_contents (row integer, item_id varchar, digest varchar);
