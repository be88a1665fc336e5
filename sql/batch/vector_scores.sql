-- One row per candidate that has a vector in a channel's space, with its inner product there.
create or replace table batch.vector_scores (candidate integer, request integer, rank integer, score float);
