-- One row per request of the batch and event that it can see of its user's, or that it brought along.
create or replace table work.history as
with asked as (select request, user_key, own_last_seq as last_seq, last_split from work.batch)

select *
from (
    select * exclude (last_seq) from features.history_of('asked')
    union all by name
    select batch.request, own_events.* exclude (request_id)
    from work.batch
    inner join scope.own_events using (request_id)
)
anti join scope.hidden using (request, item_key);
