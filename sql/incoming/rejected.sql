-- One row per invalid row of a load, as text, with the reason.
create or replace table incoming.rejected (
    source_name varchar, row_place bigint, user_id varchar, item_id varchar, rating varchar,
    occurred_at varchar, event_type varchar, reason varchar
);
