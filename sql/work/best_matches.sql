-- One row per request and item of `work.matches`, at its best score. An item is not its own neighbour.
select request, item_key, max(score) as score
from work.matches
anti join work.latest_liked using (request, item_key)
group by request, item_key;
