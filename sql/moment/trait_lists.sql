-- One row per item, with its trait codes in rule order.
select item_key, list(trait_code order by rule_index) as traits
from moment.traits
group by item_key;
