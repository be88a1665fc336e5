-- One row per stage or baseline, request and item of the lists that an evaluation is judging.
create or replace table batch.judged_lists (stage varchar, request integer, item_key integer, rank integer);
