-- One row per request of the batch and event that it can see of its user's, or that it brought along.
create or replace table work.history as
select *
from (
    select * from features.history_of('work.batch')
    union all by name
    select batch.request, batch.last_seq, own_events.* exclude (request_id)
    from work.batch
    inner join scope.own_events using (request_id)
)
anti join scope.hidden using (request, item_key);
