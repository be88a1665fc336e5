-- Creates the empty tables that a load fills.
create or replace table incoming.rows (
    file_number integer,
    row_place bigint,
    user_text varchar,
    item_text varchar,
    time_text varchar,
    rating_text varchar,
    event_text varchar,
    event_id_text varchar,
    quantity_text varchar,
    order_text varchar,
    title_text varchar,
    says_total boolean,
    passes boolean
);

create or replace table incoming.events (
    position bigint,
    file_number integer,
    user_id varchar,
    item_id varchar,
    rating double,
    occurred_at timestamp,
    event_type varchar,
    event_id varchar,
    is_return boolean,
    order_id varchar,
    quantity double
);

create or replace table incoming.stored_ids (entity varchar, id varchar, events bigint);

create or replace table incoming.titles (item_id varchar, title varchar, titled_at timestamp);

create or replace table incoming.rejected (
    source_name varchar,
    row_place bigint,
    user_id varchar,
    item_id varchar,
    rating varchar,
    occurred_at varchar,
    event_type varchar,
    reason varchar
);

create or replace view incoming.wanted_rows as
select * from incoming.rows
where passes;
