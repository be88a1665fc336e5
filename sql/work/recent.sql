-- One row per request and each of its latest events, liked or not. Recency 1 is the last.
create or replace table work.recent as
with latest as (
    select *, row_number() over (partition by request order by seq desc) as recency
    from work.history
    qualify recency <= $retriever_context + 1
)

select latest.*, catalogue.item_code
from latest
inner join scope.catalogue using (item_key);
