-- One row per user and item of another tool's lists.
create or replace table intake.imported (user_id varchar, item_id varchar, rank integer, score float);
