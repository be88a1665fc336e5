-- One row per item of the item files. Columns after `available_until` are its attributes.
create table if not exists raw.items (
    item_id varchar,
    title varchar,
    available_from timestamp,
    available_until timestamp
);
