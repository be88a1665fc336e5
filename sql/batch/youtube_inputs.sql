-- One row per request that has liked something, with its latest liked items, oldest first.
select
    members.request,
    coalesce(members.user_key, 0) as user_key,
    list(latest.item_key order by latest.recency desc) as history_keys
from batch.members
inner join batch.latest_liked as latest using (request)
group by members.request, members.user_key
order by members.request;
