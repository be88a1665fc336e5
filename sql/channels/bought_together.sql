-- The items of the 500 baskets that are most like the request's seeds. A basket counts for more if it shares
-- rare seeds, is small and is recent, and a user lends only their best three. Best sellers are damped.
with seeds as (
    select request, seeds.item_key, members.last_seq, members.as_of
    from batch.seeds
    inner join batch.members using (request)
    where members.quotas[$part + 1] > 0
),

sales as (
    select cursors.last_seq, baskets.item_key, count(*) as baskets
    from run.baskets
    inner join (select distinct seeds.last_seq from seeds) as cursors on baskets.seq <= cursors.last_seq
    group by all
),

alike as (
    select
        seeds.request,
        seeds.last_seq,
        baskets.seq,
        baskets.user_key,
        features.exact_sum(pow(sales.baskets + 5, -0.25)) ** 2 / baskets.size
        * (0.001 + features.halved(baskets.occurred_at, seeds.as_of, 90)) as weight
    from run.baskets
    inner join seeds on baskets.item_key = seeds.item_key and baskets.seq <= seeds.last_seq
    inner join sales on seeds.last_seq = sales.last_seq and seeds.item_key = sales.item_key
    where baskets.size > 1
    group by
        seeds.request, seeds.last_seq, seeds.as_of, baskets.seq, baskets.user_key, baskets.size,
        baskets.occurred_at
    qualify
        row_number() over (partition by seeds.request, baskets.user_key order by weight desc, baskets.seq asc)
        <= 3
),

nearest as (
    select * from alike
    qualify row_number() over (partition by request order by weight desc, seq asc) <= 500
)

select
    nearest.request,
    baskets.item_key,
    features.exact_sum(1000 * nearest.weight) / pow(sales.baskets + 20, 0.3) as score
from run.baskets
inner join nearest using (seq)
inner join sales using (last_seq, item_key)
group by nearest.request, baskets.item_key, sales.baskets;
