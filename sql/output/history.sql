-- One row per event that a batch of one request sees, the latest first.
select
    history.item_key,
    catalogue.item_id,
    catalogue.title,
    history.occurred_at,
    history.rating,
    history.liked
from work.history
inner join scope.catalogue using (item_key)
order by history.seq desc;
