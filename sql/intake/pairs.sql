-- One row per user, item and time whose as-of features are asked for.
create or replace table intake.pairs (user_id varchar, item_id varchar, as_of timestamp);
