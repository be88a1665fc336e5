-- One row per request and known item that it was given to rank.
select members.request, catalogue.item_key
from run.catalogue
inner join batch.rule_values on catalogue.item_id = rule_values.value
inner join batch.members using (rule_set)
where rule_values.rule = 'given';
