-- One row per candidate, with its score. A list is ordered by `tier`, and within a tier by score.
create or replace table batch.scores (candidate integer, score float, tier integer);
