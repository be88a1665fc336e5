-- One row per run, request and candidate, in the order of the ranker's scores.
create table if not exists stages.ranked (
    run_id integer not null,
    request_id varchar not null,
    user_id varchar not null,
    item_id varchar not null,
    rank integer not null,
    score float not null
);
