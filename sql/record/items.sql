-- The run's rows of eval.items.
with genre_lists as (
    select item_key, list(genre order by genre_index) as genres
    from features.item_genres
    group by item_key
),

named_traits as (
    select item_key, list({ 'attribute': attribute, 'trait': trait } order by rule_index) as traits
    from moment.traits
    where trait is not null
    group by item_key
)

select
    catalogue.item_id,
    catalogue.item_code > 1 as in_catalogue,
    catalogue.liked_count,
    genre_lists.genres,
    named_traits.traits,
    item_vectors.vector as unit_vector
from run.catalogue
left join genre_lists using (item_key)
left join named_traits using (item_key)
left join run.item_vectors using (item_key);
