-- The user's own items, by the worth of each visit to them. It fades quickly at first, and then slowly.
select
    request,
    visited.item_key,
    features.exact_sum(
        sqrt(visited.worth) * ln(2 + visited.views + visited.carts) * (
            features.halved(visited.occurred_at, visits.last_at, 7)
            + features.halved(visited.occurred_at, visits.last_at, 120)
        )
    ) as score
from batch.visited
inner join batch.visits using (request)
where visited.worth > 0
group by request, visited.item_key;
