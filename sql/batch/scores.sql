-- One row per candidate, with its score. A list is ordered by `tier`, and within a tier by score.
-- `like_chance` is the ranker's second output, or NaN.
create or replace table batch.scores (candidate integer, score float, tier integer, like_chance float);
