-- Adds a run and returns its id.
insert into stages.runs
select
    coalesce(max(run_id), 0) + 1 as run_id,
    $model as model,
    $kind as kind,
    $protocol as protocol,
    $fingerprint as fingerprint,
    timezone('UTC', current_timestamp) as created_at
from stages.runs
returning run_id;
