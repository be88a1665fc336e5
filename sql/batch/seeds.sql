-- One row per request that uses `$channel` and item that its list should resemble. An unknown item has key 0.
select members.request, rule_values.value as item_id, coalesce(catalogue.item_key, 0) as item_key, 1 as weight
from batch.members
inner join batch.rule_values using (rule_set)
left join run.catalogue on rule_values.value = catalogue.item_id
where rule_values.rule = 'seeds' and members.quotas[list_position($channel_names, $channel)] > 0;
