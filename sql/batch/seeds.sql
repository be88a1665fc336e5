-- One row per request and known item that its list should resemble, or go with.
select distinct members.request, catalogue.item_key, 1 as weight
from run.catalogue
inner join batch.rule_values on catalogue.item_id = rule_values.value
inner join batch.members using (rule_set)
where rule_values.rule = 'seeds';
