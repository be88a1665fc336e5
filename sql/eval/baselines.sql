-- One row per evaluated run, baseline and held-out item in that baseline's top 100.
create table if not exists eval.baselines (
    run_id integer not null,
    baseline varchar not null,
    request_id varchar not null,
    item_id varchar not null,
    rank integer not null
);
