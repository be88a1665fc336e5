-- Empties the stored log, and drops the attribute columns of its items and users.
delete from raw.events;
delete from raw.logged_titles;
delete from raw.rejected_events;
delete from meta.sources;

create or replace table raw.items as
select item_id, title, available_from, available_until from raw.items
where false;

create or replace table raw.users as
select user_id from raw.users
where false;
