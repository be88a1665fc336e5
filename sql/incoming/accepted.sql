-- One row per live event that is being folded. It has the columns of incoming.events.
create or replace table incoming.accepted (
    position bigint, file_number integer, user_id varchar, item_id varchar, rating double,
    occurred_at timestamp, event_type varchar, event_id varchar, is_return boolean, order_id varchar,
    quantity double, session_id varchar, value double, recommendation_id varchar
);
