-- One row per event, kept user by user. `seq` is its place in the whole log by time, then input position.
-- `first_contact_seq` is where its user first met the item, and `others_before` counts other users' earlier
-- events. An impression, whose worth is 0, counts in neither.
create or replace table features.histories (
    user_key integer, item_key integer, seq integer, occurred_at timestamp, rating double, liked boolean,
    low boolean, worth float, bought boolean, first_contact_seq integer, others_before integer,
    event_type varchar, order_id varchar, session_id varchar, quantity double, value double
);
