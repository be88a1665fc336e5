-- The variants of the request's `variants_of` items.
with marks as (
    select distinct rule_values.rule_set, families.mark
    from run.catalogue
    inner join batch.rule_values on catalogue.item_id = rule_values.value
    inner join run.families using (item_key)
    where rule_values.rule = 'variants_of'
)

select members.request, families.item_key
from run.families
inner join marks using (mark)
inner join batch.members using (rule_set);
