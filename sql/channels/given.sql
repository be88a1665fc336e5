-- The items that the request was given to rank.
select distinct request, item_key, 0 as score from batch.given;
