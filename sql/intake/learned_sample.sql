-- One row for each of some events that a model learned from.
create or replace table intake.learned_sample (user_id varchar, item_id varchar, occurred_at timestamp);
