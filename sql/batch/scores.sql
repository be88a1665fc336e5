-- One row per candidate, with its score.
create or replace table batch.scores (candidate integer, score float);
