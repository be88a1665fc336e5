-- One row per recorded run. `kind` is recommend, evaluate or import, and `protocol` says what was asked.
create table if not exists stages.runs (
    run_id integer not null,
    model varchar not null,
    kind varchar not null,
    protocol json not null,
    fingerprint varchar not null,
    created_at timestamp not null
);
