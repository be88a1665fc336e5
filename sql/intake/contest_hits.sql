-- One row per model (`stage`) and row of intake.later_targets, with the item's rank in that model's list.
create or replace table intake.contest_hits (
    stage varchar, request_id varchar, user_id varchar, rank integer
);
