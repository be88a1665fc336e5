-- One row per run, request, channel and item that the channel proposed.
create table if not exists stages.recall (
    run_id integer not null,
    request_id varchar not null,
    user_id varchar not null,
    item_id varchar not null,
    rank integer not null,
    score float not null,
    channel varchar not null
);
