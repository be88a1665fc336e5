-- One row per value of an item attribute that several learned items share. A number's values are its tenths,
-- which run from `at_least` to `below` and have a `level` from 0 to 1. Rare terms say more, hence `rarity`.
with held as (
    select attributes.entity_key, attributes.attribute, attributes.attribute_value, roles.role
    from features.attributes
    inner join meta.attributes as roles using (entity, attribute)
    semi join fit.learnable on attributes.entity_key = learnable.item_key
    where attributes.entity = 'item'
),

edges as (
    select
        attribute,
        unnest(list_distinct(quantile_disc(attribute_value::double, [.1, .2, .3, .4, .5, .6, .7, .8, .9])))
            as at_least
    from held
    where role = 'number' and isfinite(try_cast(attribute_value as double))
    group by attribute
),

numbers as (
    select
        attribute,
        'number' as kind,
        at_least,
        lead(at_least, 1, 'infinity') over rising as below,
        percent_rank() over rising as level
    from (
        select * from edges
        union
        select attribute, '-infinity'::double as at_least from edges
    )
    window rising as (partition by attribute order by at_least)
),

labels as (
    select
        attribute,
        attribute_value,
        if(attribute = (select log.genre_attribute from meta.log), 'genre', 'label') as kind,
        ln((select count(distinct every.entity_key) from held as every) / count(distinct entity_key))
            as rarity
    from held
    where role in ('category', 'multi')
    group by attribute, attribute_value
    having count(distinct entity_key) >= 3
    order by rarity, attribute, attribute_value
    limit 30000
)

select (row_number() over (order by attribute, attribute_value, at_least) - 1)::integer as term_code, *
from (
    select * from labels
    union all by name
    select * from numbers
)
order by term_code;
