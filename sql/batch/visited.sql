-- One row per request, visit and item that it met there. The latest visit is 0 visits ago.
-- Nothing here depends on the order within a visit, which a log of whole days does not know.
with numbered as (
    select
        *,
        coalesce(sum(features.begins_visit(previous_at, occurred_at)::integer) over later, 0) as visits_ago
    from batch.history
    window later as (partition by request order by recency rows between unbounded preceding and 1 preceding)
)

select
    request,
    item_key,
    visits_ago::integer as visits_ago,
    max(occurred_at) as occurred_at,
    count(*) filter (where not bought and worth > 0 and worth < 0.2) as views,
    count(*) filter (where not bought and worth >= 0.2) as carts,
    bool_or(bought)::integer as purchases,
    count(*) filter (where worth < 0) as rejections,
    max(worth) as worth,
    ln(1 + greatest(max(value) filter (where bought), 0)) as log_value
from numbered
group by request, item_key, visits_ago;
