-- One row per item and each of the items that most often came soon after it, or (counting less) before it.
create or replace table model.transitions as
with steps as (
    select
        known.item_code,
        lead(known.item_code, 1) over own as after_1,
        lead(known.item_code, 2) over own as after_2,
        lead(known.item_code, 3) over own as after_3
    from fit.events
    inner join model.items as known using (item_id)
    window own as (partition by events.user_key order by events.seq)
),

forward as (
    select item_code, next_code, sum(weight) as weight
    from (select item_code, unnest([after_1, after_2, after_3]) as next_code, unnest([6, 4, 2]) as weight from steps)
    where next_code != item_code
    group by item_code, next_code
),

pairs as (
    select item_code, next_code, sum(weight) as weight
    from (
        select item_code, next_code, 3 * weight as weight from forward
        union all
        select next_code as item_code, item_code as next_code, weight from forward
    )
    group by item_code, next_code
)

-- The constant shrinks the shares of items with few events.
select item_code, next_code, (weight / (sum(weight) over (partition by item_code) + 200))::float as share
from pairs
qualify row_number() over (partition by item_code order by weight desc, next_code asc) <= 100
order by item_code, next_code;
