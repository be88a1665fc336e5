-- One row per pool, condition and value that meets it. An item needs one value of each of its pool's
-- conditions, and none that is barred. An id is a value of the attribute `item_id`.
create or replace table moment.conditions (
    pool integer, condition integer, is_barred boolean, attribute varchar, attribute_value varchar
);
