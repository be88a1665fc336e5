-- Every offered item, the newest first and undated ones last. It shows new items and keeps lists full.
with places as (
    select request, pool, as_of, unnest(generate_series(1, excluded_items + quotas[$part + 1])) as place
    from batch.requests
)

select
    places.request,
    by_age.item_key,
    if(by_age.dated_at is null, -30, -features.log_seconds(by_age.dated_at, places.as_of)) as score
from moment.by_age
inner join places using (pool, place);
