-- One row per item and each of its nearest by the Jaccard or cosine similarity of the users who liked them.
-- Only a user's latest items count, which bounds the pairs that a heavy user adds.
with likes as (
    select distinct user_key, item_code from fit.liked_sequences
    where place <= $cooccurrence_user_items
),

sizes as (
    select item_code, count(*) as users from likes
    group by item_code
),

ordered_pairs as (
    select likes.item_code, others.item_code as neighbour_code, count(*) as shared
    from likes
    inner join likes as others on likes.user_key = others.user_key and likes.item_code < others.item_code
    group by all
),

pairs as (
    select item_code, neighbour_code, shared from ordered_pairs
    union all
    select neighbour_code as item_code, item_code as neighbour_code, shared from ordered_pairs
)

select
    pairs.item_code,
    pairs.neighbour_code,
    (
        pairs.shared
        / if(
            $cooccurrence_measure = 'jaccard',
            own.users + other.users - pairs.shared,
            sqrt(own.users * other.users)
        )
    )::float as score
from pairs
inner join sizes as own on pairs.item_code = own.item_code
inner join sizes as other on pairs.neighbour_code = other.item_code
qualify
    row_number() over (partition by pairs.item_code order by score desc, pairs.neighbour_code asc)
    <= $recall_neighbours
order by pairs.item_code, pairs.neighbour_code;
