-- One row per run, request and candidate, in merge order. `source` is the channel that placed it.
create table if not exists stages.merged (
    run_id integer not null,
    request_id varchar not null,
    user_id varchar not null,
    item_id varchar not null,
    rank integer not null,
    source varchar not null,
    sources varchar not null
);
