-- One row per item and diversity rule: the value the rule looks at, and a code that is distinct across rules.
with item_keys as (select item_key as entity_key from features.items),

rule_values as (
    select
        entity_key as item_key,
        field as attribute,
        field_index as rule_index,
        if($diversity_strict, field_value, nullif(field_value, '')) as trait
    from features.fields_of('item', 'item_keys', $diversity_attributes)
),

codes as (
    select rule_index, trait, row_number() over (order by rule_index, trait)::integer as trait_code
    from rule_values
    where trait is not null
    group by rule_index, trait
)

select rule_values.*, codes.trait_code
from rule_values
left join codes using (rule_index, trait);
