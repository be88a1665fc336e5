-- The model's catalogue by its liked count in training.
with chart as (
    select item_key, liked_count, row_number() over (order by liked_count desc, item_key asc) as place
    from work.offered
    where item_code > 1
)

select requests.request, chart.item_key, chart.liked_count as score
from work.requests
inner join chart on requests.excluded_items + $quota_of['popular'] >= chart.place;
