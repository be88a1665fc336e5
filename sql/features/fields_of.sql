-- One row per `entity_key` of `entities` and name in `fields`: that attribute's first value, or '' if none.
create or replace macro features.fields_of(entity_name, entities, fields) as table
    with wanted as (
        select unnest(fields::varchar[]) as field, generate_subscripts(fields::varchar[], 1) as field_index
    )

    select
        entity_name as entity,
        members.entity_key,
        wanted.field,
        wanted.field_index,
        coalesce(attributes.attribute_value, '') as field_value
    from query_table(entities) as members
    cross join wanted
    left join features.attributes
        on
            attributes.entity = entity_name
            and members.entity_key = attributes.entity_key
            and wanted.field = attributes.attribute
            and attributes.value_index = 1;
