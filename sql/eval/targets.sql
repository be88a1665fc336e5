-- One row per evaluated run, request and held-out event, with the ranker's score for it.
-- `is_target` marks those that accuracy counts. `value` is what a visit spent on the item. `like_chance` is
-- the ranker's chance that the item is liked once met, if it has that output.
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

alter table eval.targets add column if not exists value double;
alter table eval.targets add column if not exists like_chance float;
