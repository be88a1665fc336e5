-- One row per item of the item table or the log. `item_key` numbers them as they arrive, and only a rebuild
-- changes it.
create or replace table features.items (
    item_key integer, item_id varchar, title varchar, available_from timestamp, available_until timestamp,
    is_listed boolean, is_withdrawn boolean
);
