-- One row per run and request that named a session.
create table if not exists stages.sessions (
    run_id integer not null,
    request_id varchar not null,
    user_id varchar not null,
    session_id varchar not null
);
