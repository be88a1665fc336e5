-- One row per event that a request of the batch carries, or has from its session. One that it carries has a
-- fractional `seq`, which puts it between stored ones.
create or replace table batch.own_events (
    request integer, item_key integer, seq double, occurred_at timestamp, rating double, liked boolean,
    worth float, value double, in_cart boolean
);
