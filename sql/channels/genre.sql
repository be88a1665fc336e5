-- Items by the sum over their genres of w(g) p(i|g): the genre's weight times the item's share of its likes.
with genre_sets as (
    select item_key, list(genre order by genre) as genres
    from features.item_genres
    group by item_key
),

members as (
    select
        offered.item_key,
        offered.liked_count,
        genre_sets.genres,
        dense_rank() over (order by genre_sets.genres) as genre_set
    from work.offered
    inner join genre_sets using (item_key)
    where offered.item_code > 1 and offered.liked_count > 0
),

set_genres as (
    select distinct genre_set, unnest(genres) as genre from members
),

-- Items with the same genres differ only by their count, so the sum is taken once for each set of genres.
-- It is scaled up to keep its digits in fixed point.
rates as (
    select
        weights.request,
        set_genres.genre_set,
        features.exact_sum(1e8 * weights.weight / genres.liked_count) / 1e8 as rate
    from work.genre_weights as weights
    inner join model.genres using (genre)
    inner join set_genres using (genre)
    group by weights.request, set_genres.genre_set
),

-- The score that the last wanted place has among the most liked items is a floor for the whole catalogue's.
floors as (
    select rates.request, rates.rate * chart.liked_count as floor_score
    from rates
    inner join (
        select * from members
        order by liked_count desc, item_key asc
        limit 700
    ) as chart using (genre_set)
    inner join work.requests using (request)
    qualify
        row_number() over (partition by rates.request order by floor_score desc)
        = requests.excluded_items + $quota_of['genre']
)

select rates.request, members.item_key, rates.rate * members.liked_count as score
from rates
left join floors using (request)
inner join members using (genre_set)
where score >= coalesce(floors.floor_score, 0);
