-- One row per validation request and candidate, with the score that is being judged.
create or replace table fit.scores (request integer, item_key integer, score float);
