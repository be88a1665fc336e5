-- Makes the attributes of the touched users, or items, anew. Each table has its id first, after any key.
create or replace temporary table touched_keys as
select entity_key, id
from (select #1 as entity_key, #2 as id from query_table('features.' || $entity || 's'))
semi join (
    select id from touched
    where entity = $entity
) using (id);

delete from features.attributes
where entity = $entity and entity_key in (select touched_keys.entity_key from touched_keys);

insert into features.attributes
with records as (
    select touched_keys.entity_key, to_json(listed) as record
    from (select #1 as recsys_id, * from query_table('raw.' || $entity || 's')) as listed
    inner join touched_keys on listed.recsys_id = touched_keys.id
),

value_lists as (
    select
        records.entity_key,
        field.key as attribute,
        if(field.type = 'ARRAY', field.value ->> '$[*]', [field.value ->> '$']) as value_list
    from records, json_each(records.record) as field
    where
        field.type != 'NULL'
        and field.key not in ('recsys_id', $entity || '_id', 'title', 'available_from', 'available_until')
        and field.key not in (
            select roles.attribute from meta.attributes as roles
            where roles.entity = $entity and roles.role in ('text', 'id', 'vector')
        )
    union all
    select entity_key, $entity || '_id' as attribute, [id] as value_list from touched_keys
)

select
    $entity as entity,
    entity_key,
    attribute,
    generate_subscripts(value_list, 1)::integer as value_index,
    unnest(value_list) as attribute_value
from value_lists
order by attribute, entity_key, value_index;
