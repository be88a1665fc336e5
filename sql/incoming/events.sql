-- One row per valid event that waits to be stored. `position` counts through the files in order.
create or replace table incoming.events (
    position bigint, file_number integer, user_id varchar, item_id varchar, rating double,
    occurred_at timestamp, event_type varchar, event_id varchar, is_return boolean, order_id varchar,
    quantity double, session_id varchar, value double, recommendation_id varchar
);
