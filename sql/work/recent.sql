-- One row per request and each of its latest events, liked or not. Recency 1 is the last.
create or replace table work.recent as
with latest as (
    select
        *,
        row_number() over backwards as recency,
        lead(occurred_at) over backwards as previous_at
    from work.history
    window backwards as (partition by request order by seq desc)
    qualify recency <= $retriever_context + 1
)

select latest.*, catalogue.item_code, catalogue.first_at, catalogue.event_count
from latest
inner join scope.catalogue using (item_key);
