-- At most one row: the id of the last run, which is never given out again, even if that run is removed.
create table if not exists stages.last_run (
    run_id integer not null
);
