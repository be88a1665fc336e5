-- One row per run, request and recommended item.
create table if not exists stages.final (
    run_id integer not null,
    request_id varchar not null,
    user_id varchar not null,
    item_id varchar not null,
    rank integer not null,
    title varchar,
    score float not null,
    sources varchar not null,
    relaxed boolean not null
);
