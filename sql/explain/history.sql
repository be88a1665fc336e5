-- One row per event that a batch of one request sees, the latest first.
select
    history.item_key,
    catalogue.item_id,
    catalogue.title,
    history.occurred_at,
    history.rating,
    history.liked
from batch.history
inner join run.catalogue using (item_key)
order by history.seq desc;
