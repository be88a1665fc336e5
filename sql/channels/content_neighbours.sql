-- The items nearest in content to any of the latest liked ones. An item is not its own neighbour.
select request, item_key, max(score) as score
from batch.matches
anti join batch.latest_liked using (request, item_key)
where channel_index = $part
group by request, item_key;
