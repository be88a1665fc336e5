-- One row per run and request, with the user's group and number of liked items at that time.
-- `shown_at` is the time by which items were judged available.
create table if not exists stages.requests (
    run_id integer not null,
    request_id varchar not null,
    user_id varchar not null,
    as_of timestamp not null,
    user_group varchar not null,
    history_length integer not null
);

alter table stages.requests add column if not exists shown_at timestamp;
