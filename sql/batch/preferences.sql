-- One row per rule set of the batch and boost, quota or pin. A boost gives the items of its `pool` a
-- `factor`, a quota gives them a `share` of the places, and a pin gives its `item_id` a `place`.
create or replace table batch.preferences (
    rule_set integer, number integer, pool integer, factor double, share double, item_id varchar,
    place integer
);
