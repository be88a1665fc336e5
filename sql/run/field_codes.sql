-- One row per key of `run.keys` and field, in that order, with its code (1 when the vocabulary lacks it).
select coalesce(vocabulary.code, 1) as code
from features.fields_of($entity, 'run.keys', $fields) as fields
left join query_table($vocabulary) as vocabulary using (entity, field, field_value)
order by fields.entity_key, fields.field_index;
