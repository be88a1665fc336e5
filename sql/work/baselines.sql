-- One row per request, baseline and item, shaped like work.recall.
create or replace table work.baselines as
select * from work.recall
where false;
