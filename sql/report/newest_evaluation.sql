-- One row: the newest whole evaluation of a model by one protocol, or null. A name can outlive its model.
select max(run_id) as run_id
from stages.runs
where
    kind = 'evaluate'
    and model = $model
    and created_at >= $trained_at
    and (protocol ->> 'last_split')::integer = $last_split
    and (protocol ->> 'all_targets')::boolean = $all_targets
    and json_array_length(protocol, 'without') = 0;
