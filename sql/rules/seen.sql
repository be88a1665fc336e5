-- The request's own items that its `exclude` rule bars, and its cart: what it brings along, or has put into
-- one in the visit that is going on.
select request, history.item_key
from batch.history
inner join batch.members using (request)
where
    members.exclusion = 'seen'
    or (members.exclusion = 'bought' and (history.bought or history.worth <= -0.5))
    or history.in_cart
group by request, history.item_key;
