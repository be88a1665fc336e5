-- One row per item that is never offered again, whatever later loads say of it. Its events stay.
create table if not exists raw.withdrawn_items (item_id varchar not null);
