-- One row per stored event. `position` is its place in the input, which breaks ties in time.
create table if not exists raw.events (
    position bigint not null,
    user_id varchar,
    item_id varchar,
    rating double,
    occurred_at timestamp
);

alter table raw.events add column if not exists event_type varchar;
alter table raw.events add column if not exists event_id varchar;
alter table raw.events add column if not exists is_return boolean;
alter table raw.events add column if not exists order_id varchar;
alter table raw.events add column if not exists quantity double;
alter table raw.events add column if not exists session_id varchar;
alter table raw.events add column if not exists value double;
alter table raw.events add column if not exists recommendation_id varchar;
