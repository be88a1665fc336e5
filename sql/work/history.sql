-- One row per request of the batch and event of its user that it can see.
create or replace table work.history as
select * from features.history_of('work.batch')
anti join scope.hidden using (request, item_key);
