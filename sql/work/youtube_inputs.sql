-- One row per request that has liked something, with its latest liked items, oldest first.
select
    batch.request,
    coalesce(batch.user_key, 0) as user_key,
    list(latest.item_key order by latest.recency desc) as history_keys
from work.batch
inner join work.latest_liked as latest using (request)
group by batch.request, batch.user_key
order by batch.request;
