-- One row per field and value among the keys of `run.keys`. Codes 0 and 1 are padding and unknown.
select
    *,
    (row_number() over (partition by field order by features.natural_order(field_value)) + 1)::integer as code
from (select distinct entity, field, field_value from features.fields_of($entity, 'run.keys', $fields))
order by field, code;
