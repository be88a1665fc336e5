-- One row per request with events: how much its user is likely to take soon. It counts the events of the
-- highest worth, and a tenth of other liked ones, halving in every twentieth of the log's span.
select
    request,
    features.exact_sum(
        if(history.bought, 1, 0.1) * features.halved(history.occurred_at, members.as_of, spans.days / 20)
    ) as pace
from batch.history
inner join batch.members using (request)
cross join (select greatest(epoch(last_at - first_at) / 86400, 1) as days from features.totals) as spans
where history.liked
group by request;
