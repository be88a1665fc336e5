-- One row per request: how many events it sees, how the latest went, and the wait since the last.
select
    members.request,
    count(history.seq) as events,
    max(history.occurred_at) as last_at,
    avg(history.liked::integer) as liked_share,
    count(*) filter (where $use_wait and history.occurred_at >= members.as_of - interval 30 minute)
        as session_events,
    if($use_wait, features.log_seconds(max(history.occurred_at), members.as_of), 0) as wait,
    bool_or(history.liked) filter (where history.recency = 1) as last_liked,
    avg((history.item_code > 1)::integer) filter (where history.recency <= 5) as recent_known_share,
    features.exact_sum(if(history.recency <= 5, ln(1 + history.event_count), null)) / least(events, 5)
        as recent_log_popularity
from batch.members
left join batch.history using (request)
group by members.request, members.as_of
order by members.request;
