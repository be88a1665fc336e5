-- One row per request and neighbour of its latest liked items, at its greatest similarity to one of them.
-- `neighbours` names a table of `item_code`, `neighbour_code` and `score`.
select latest.request, catalogue.item_key, max(neighbours.score) as score
from work.latest_liked as latest
inner join query_table($neighbours) as neighbours using (item_code)
inner join scope.catalogue on neighbours.neighbour_code = catalogue.item_code
where latest.recency <= $recall_seeds
group by latest.request, catalogue.item_key;
