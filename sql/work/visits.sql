-- One row per request: how many events it sees of its user, and the logarithm of the wait since the last.
create or replace table work.visits as
select
    batch.request,
    count(history.seq) as events,
    avg(history.liked::integer) as liked_share,
    count(*) filter (where $use_wait and history.occurred_at >= batch.as_of - interval 30 minute)
        as session_events,
    if($use_wait, features.log_seconds(max(history.occurred_at), batch.as_of), 0) as wait
from work.batch
left join work.history using (request)
group by batch.request, batch.as_of
order by batch.request;
