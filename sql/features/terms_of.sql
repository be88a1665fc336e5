-- One row per `item_key` of the table `wanted` and row of the table `terms` (see model.terms) that it has.
create or replace macro features.terms_of(wanted, terms) as table
    with held as (
        select attributes.entity_key as item_key, attributes.attribute, attributes.attribute_value
        from features.attributes
        semi join query_table(wanted) as items on attributes.entity_key = items.item_key
        where attributes.entity = 'item'
    )

    select held.item_key, known.*
    from held
    inner join query_table(terms) as known
        on
            held.attribute = known.attribute
            and held.attribute_value = known.attribute_value
    union all
    select held.item_key, known.*
    from held
    inner join query_table(terms) as known
        on
            held.attribute = known.attribute
            and try_cast(held.attribute_value as double) >= known.at_least
            and try_cast(held.attribute_value as double) < known.below
    where known.kind = 'number';
