-- One row per pool and item that meets its conditions.
with hits as (
    select
        conditions.pool,
        attributes.entity_key as item_key,
        count(distinct conditions.condition) filter (where not conditions.is_barred) as conditions_met,
        bool_or(conditions.is_barred) as is_barred
    from features.attributes
    inner join moment.conditions using (attribute, attribute_value)
    where attributes.entity = 'item'
    group by all
)

select pools.pool, catalogue.* exclude (item_id, title)
from run.catalogue
cross join moment.pools
left join hits using (pool, item_key)
where
    coalesce(hits.conditions_met, 0) = pools.conditions
    and hits.is_barred is not true
    and not catalogue.is_withdrawn;
