-- One row per request and item of `work.matches`, at its best score.
select request, item_key, max(score) as score
from work.matches
group by request, item_key;
