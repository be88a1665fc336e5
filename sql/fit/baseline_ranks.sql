-- One row per baseline and validation target that its list holds.
create or replace table fit.baseline_ranks (stage varchar, request integer, item_key integer, rank integer);
