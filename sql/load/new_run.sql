-- Adds a run under the next id.
insert into stages.last_run select coalesce(max(run_id), 0) + 1 as run_id from stages.last_run;
delete from stages.last_run
where run_id < (select max(newest.run_id) from stages.last_run as newest);

insert into stages.runs
select
    run_id,
    $model as model,
    $kind as kind,
    $protocol as protocol,
    $fingerprint as fingerprint,
    $created_at as created_at
from stages.last_run;
