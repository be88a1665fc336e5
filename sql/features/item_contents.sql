-- One row per item that has text (its title and text attributes) or a supplied vector, with its genres and
-- a digest of all three.
create or replace table features.item_contents as
with fields as (
    select listed.item_id, field.key as attribute, field.value, roles.role
    from raw.items as listed, json_each(to_json(listed)) as field
    inner join meta.attributes as roles on roles.entity = 'item' and field.key = roles.attribute
    where roles.role in ('text', 'vector') and field.type != 'NULL'
),

gathered as (
    select
        item_id,
        string_agg(value ->> '$', ' ' order by attribute) filter (where role = 'text') as description,
        any_value(value) filter (
            where attribute = (
                select min(vectors.attribute) from meta.attributes as vectors
                where vectors.entity = 'item' and vectors.role = 'vector'
            )
        )::float[] as supplied
    from fields
    group by item_id
),

genre_lists as (
    select item_key, list(genre order by genre_index) as genres from features.item_genres
    group by item_key
)

select
    items.item_key,
    items.item_id,
    lower(concat_ws(' ', items.title, gathered.description)) as text,
    gathered.supplied,
    coalesce(genre_lists.genres, []) as genres,
    md5(concat(text, gathered.supplied::varchar, genre_lists.genres::varchar)) as digest
from features.items
left join gathered using (item_id)
left join genre_lists using (item_key)
where trim(text) != '' or gathered.supplied is not null
order by items.item_key;
