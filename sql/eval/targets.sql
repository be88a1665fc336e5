-- One row per evaluated run, request and held-out event, with the ranker's score for it.
-- `is_target` marks those that accuracy counts.
create table if not exists eval.targets (
    run_id integer not null,
    request_id varchar not null,
    item_id varchar not null,
    liked boolean not null,
    low boolean not null,
    is_target boolean not null,
    in_catalogue boolean not null,
    score float
);
