-- Neighbours of the latest liked items by retriever vector, each at its greatest similarity.
create or replace table channels.similarity as
select latest.request, catalogue.item_key, max(neighbours.score) as score
from work.latest_liked as latest
inner join model.neighbours using (item_code)
inner join scope.catalogue on neighbours.neighbour_code = catalogue.item_code
where latest.recency <= $recall_seeds
group by latest.request, catalogue.item_key;
