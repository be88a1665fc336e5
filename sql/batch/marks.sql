-- The rows of `batch.preferred`, or none if no request of the batch has a boost, a quota or a pin.
create or replace table batch.marks (
    candidate integer, factor double, quota_numbers integer[], place integer
);
