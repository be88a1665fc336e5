-- One row per evaluated run, stage and target, with its rank there (null when absent): eval.hits, kept.
-- The stages `within_visit:NAME` are those of a shop's second requests, made within the same visits.
create table if not exists eval.ranks (
    run_id integer not null,
    stage varchar not null,
    request_id varchar not null,
    item_id varchar not null,
    rank integer
);
