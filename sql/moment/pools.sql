-- One row per pool: the items that some requests may be shown. Requests with equal filters share one.
create or replace table moment.pools (pool integer, conditions integer);
