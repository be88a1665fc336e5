-- One row per request and each of its latest liked items.
create or replace table work.latest_liked as
select latest.*, catalogue.item_code
from features.latest_liked_of('work.seen', $history_size) as latest
inner join scope.catalogue using (item_key);
