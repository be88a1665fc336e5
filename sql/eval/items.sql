-- One row per evaluated run and item: what the diversity metrics need, as it was at the time of the run.
create table if not exists eval.items (
    run_id integer not null,
    item_id varchar not null,
    in_catalogue boolean not null,
    liked_count integer not null,
    genres varchar[],
    traits struct(attribute varchar, trait varchar)[],
    unit_vector float[]
);
