-- One row per item that the run's business rules let through. `scope.matching` holds those of the predicate,
-- and `scope.wanted` the values of which an item needs one for each attribute named there.
create or replace table scope.permitted as
with with_values as (
    select attributes.entity_key as item_key
    from features.attributes
    semi join scope.wanted using (attribute, attribute_value)
    where attributes.entity = 'item'
    group by attributes.entity_key
    having count(distinct attributes.attribute) = $wanted_attributes
)

select catalogue.*
from scope.catalogue
where
    (not $has_predicate or catalogue.item_id in (select matching.item_id from scope.matching))
    and ($wanted_attributes = 0 or catalogue.item_key in (select with_values.item_key from with_values))
    and (not $has_allow_list or catalogue.item_id in (select allowed.item_id from scope.allowed))
    and catalogue.item_id not in (select denied.item_id from scope.denied);
