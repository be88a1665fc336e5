-- The rows of `batch.diversified`, or none if no request of the batch has a diversity rule.
create or replace table batch.picks (request integer, place integer, rank integer, relaxed boolean);
