-- Makes the genres and contents of the touched items anew.
delete from features.item_genres
where item_key in (select touched_items.item_key from touched_items);

insert into features.item_genres
select
    entity_key as item_key,
    attribute_value as genre,
    value_index as genre_index,
    count(*) over (partition by entity_key)::integer as genre_count
from features.attributes
semi join touched_items on attributes.entity_key = touched_items.item_key
where entity = 'item' and attribute = (select log.genre_attribute from meta.log)
order by item_key, genre_index;

delete from features.item_contents
where item_key in (select touched_items.item_key from touched_items);

insert into features.item_contents
with listed as (select * from raw.items semi join touched_items using (item_id)),

fields as (
    select listed.item_id, field.key as attribute, field.value, roles.role
    from listed, json_each(to_json(listed)) as field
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
    semi join touched_items using (item_key)
    group by item_key
)

select
    items.item_key,
    items.item_id,
    lower(concat_ws(' ', items.title, gathered.description)) as text,
    gathered.supplied,
    coalesce(genre_lists.genres, []) as genres,
    md5(concat(text, gathered.supplied::varchar, genre_lists.genres::varchar)) as digest
from touched_items as items
left join gathered using (item_id)
left join genre_lists using (item_key)
where trim(text) != '' or gathered.supplied is not null
order by items.item_key;
