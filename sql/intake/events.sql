-- One row per event that a request carries, as the caller gave it. Python supplies it.
create or replace table intake.events (
    request_id varchar,
    place integer,
    item_id varchar,
    rating double,
    occurred_at timestamp,
    event_type varchar
);
