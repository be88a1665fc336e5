-- One row per evaluated run, stage and metric.
create table if not exists eval.metrics (
    run_id integer not null,
    stage varchar not null,
    metric varchar not null,
    value double
);
