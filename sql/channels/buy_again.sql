-- The items that the user has bought and kept, by a count that halves every `$recall_buy_again_days`.
-- Without that, the most often bought come first, and then the latest.
select
    request,
    history.item_key,
    if(
        $recall_buy_again_days::double is null,
        count(*) + 1 / (1 + row_number() over (partition by request order by max(history.seq) desc)),
        features.exact_sum(features.halved(history.occurred_at, visits.last_at, $recall_buy_again_days))
    ) as score
from batch.history
inner join batch.visits using (request)
semi join batch.seen on history.request = seen.request and history.item_key = seen.item_key and seen.liked
where history.bought or $recall_buy_again_days::double is null
group by request, history.item_key;
