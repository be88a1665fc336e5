-- One row per request and item its user has met.
create or replace table work.seen as
select * from features.seen_of('work.history');
