-- One row per invalid row that was set aside, as text, with the reason. Rows count from below the header.
create table if not exists raw.rejected_events (
    source_name varchar,
    row_place bigint,
    user_id varchar,
    item_id varchar,
    rating varchar,
    occurred_at varchar,
    event_type varchar,
    reason varchar
);
