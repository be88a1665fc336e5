-- One row per validation request and item that its list should hold.
create or replace table fit.validation_targets (request integer, user_id varchar, item_key integer);
