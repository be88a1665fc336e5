-- The rows of `batch.diversified`, or none if no request of the batch needs reordering.
create or replace table batch.picks (
    request integer, place integer, rank integer, relaxed boolean, by_quota boolean
);
