-- One row per item, with its trait codes in rule order.
create or replace table scope.trait_lists as
select item_key, list(trait_code order by rule_index) as traits
from scope.traits
group by item_key;
