-- One row per request that is sent to a cluster.
create or replace table intake.sharded (user_key integer, last_seq integer);
