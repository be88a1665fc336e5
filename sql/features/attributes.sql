-- One row per value of a user's or item's attribute, its id included. `value_index` orders multiple values.
-- Text, id-like and vector columns stay in `raw`.
create or replace table features.attributes as
with records as (
    select 'user' as entity, users.user_key as entity_key, to_json(listed) as record
    from features.users
    inner join raw.users as listed using (user_id)
    union all
    select 'item' as entity, items.item_key as entity_key, to_json(listed) as record
    from features.items
    inner join raw.items as listed using (item_id)
),

value_lists as (
    select
        records.entity,
        records.entity_key,
        field.key as attribute,
        if(field.type = 'ARRAY', field.value ->> '$[*]', [field.value ->> '$']) as value_list
    from records, json_each(records.record) as field
    where
        field.type != 'NULL'
        and field.key not in (records.entity || '_id', 'title', 'available_from', 'available_until')
        and not exists (
            select 1 from meta.attributes as roles
            where
                roles.entity = records.entity
                and roles.attribute = field.key
                and roles.role in ('text', 'id', 'vector')
        )
    union all
    select 'user' as entity, user_key, 'user_id' as attribute, [user_id] as value_list from features.users
    union all
    select 'item' as entity, item_key, 'item_id' as attribute, [item_id] as value_list from features.items
)

select
    entity,
    entity_key,
    attribute,
    generate_subscripts(value_list, 1)::integer as value_index,
    unnest(value_list) as attribute_value
from value_lists
order by entity, attribute, entity_key, value_index;
