-- The rows of features.clock that the requests' times need.
create or replace table intake.clock (occurred_at timestamp, last_seq integer);
