-- The items that the request has met, unless the model recommends them again.
select request, item_key from batch.seen
where not $repeats;
