-- One row per rule set of the batch, rule and value that the rule was given.
create or replace table batch.rule_values (rule_set integer, rule varchar, value varchar);
