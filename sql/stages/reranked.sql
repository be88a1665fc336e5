-- One row per run, request and candidate, after the diversity rules. `relaxed` marks a broken rule.
create table if not exists stages.reranked (
    run_id integer not null,
    request_id varchar not null,
    user_id varchar not null,
    item_id varchar not null,
    rank integer not null,
    score float not null,
    relaxed boolean not null
);
