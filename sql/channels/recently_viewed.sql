-- The items that the user has shown interest in, by a count that halves every day.
select
    request,
    history.item_key,
    -- The count is taken back from the user's last event, or a long absence would round it to nothing.
    features.exact_sum(features.halved(history.occurred_at, visits.last_at, 1)) as score
from batch.history
inner join batch.visits using (request)
where history.worth > 0
group by request, history.item_key;
