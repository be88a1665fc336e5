-- One row per run and item: whether the run's rules let it through, whether the model knew it, and when it
-- could be shown.
create table if not exists stages.catalogue (
    run_id integer not null,
    item_id varchar not null,
    is_permitted boolean not null,
    in_catalogue boolean not null,
    from_time timestamp not null,
    until_time timestamp not null
);
