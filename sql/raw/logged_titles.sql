-- One row per item that the log itself gives a title: the earliest one.
create table if not exists raw.logged_titles (
    item_id varchar,
    title varchar,
    titled_at timestamp
);
