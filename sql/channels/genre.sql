-- Items by the sum over their genres of w(g) p(i|g): the genre's weight times the item's share of its likes.
with genre_sets as (
    select item_key, list(genre order by genre) as genres
    from features.item_genres
    group by item_key
),

listed as (
    select
        offered.pool,
        offered.item_key,
        offered.item_order,
        offered.liked_count,
        genre_sets.genres,
        dense_rank() over (order by offered.pool, genre_sets.genres) as genre_set
    from moment.offered
    inner join genre_sets using (item_key)
    where offered.item_code > 1 and offered.liked_count > 0
),

set_genres as (
    select distinct pool, genre_set, unnest(genres) as genre from listed
),

-- Items with the same genres differ only by their count, so the sum is taken once for each set of genres.
-- It is scaled up to keep its digits in fixed point.
rates as (
    select
        weights.request,
        set_genres.genre_set,
        features.exact_sum(1e8 * weights.weight / genres.liked_count) / 1e8 as rate
    from batch.genre_weights as weights
    inner join model.genres using (genre)
    inner join batch.requests using (request)
    inner join set_genres using (pool, genre)
    group by weights.request, set_genres.genre_set
),

-- Scoring every item for every request would be slow. The 700 most liked are scored first, and no item that
-- scores below the last wanted place among those can be wanted.
floors as (
    select rates.request, rates.rate * chart.liked_count as floor_score
    from rates
    inner join features.chart_of('listed', pool) as chart using (genre_set)
    inner join batch.requests using (request)
    where chart.rank <= 700
    qualify
        row_number() over (partition by rates.request order by floor_score desc)
        = requests.excluded_items + requests.quotas[$part + 1]
)

select rates.request, listed.item_key, rates.rate * listed.liked_count as score
from rates
left join floors using (request)
inner join listed using (genre_set)
where score >= coalesce(floors.floor_score, 0);
