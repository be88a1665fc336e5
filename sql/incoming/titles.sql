-- One row per item to which the new events give a title, with the time of the earliest one.
create or replace table incoming.titles (item_id varchar, title varchar, titled_at timestamp);
