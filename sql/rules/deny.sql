-- The items of the request's deny list.
select members.request, catalogue.item_key
from batch.members
inner join batch.rule_values using (rule_set)
inner join run.catalogue on rule_values.value = catalogue.item_id
where rule_values.rule = 'deny';
