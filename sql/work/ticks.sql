-- One row per request and trending window.
create or replace table work.ticks as
select * from features.ticks_of('work.batch', $recall_windows);
