-- The model's catalogue by the number of users who liked each item in training.
with known as (
    select * from moment.offered
    where item_code > 1
),

places as (
    select request, pool, unnest(generate_series(1, excluded_items + quotas[$part + 1])) as rank
    from batch.requests
)

select places.request, chart.item_key, chart.liked_count as score
from features.chart_of('known', pool) as chart
inner join places using (pool, rank);
