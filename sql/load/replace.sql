-- Replaces the stored log with the one a reader staged in `incoming`.
delete from raw.events;
insert into raw.events by name select * from incoming.events;

create or replace table raw.items as
select item_id, title, available_from, available_until from raw.items
where false
union all by name
select * from incoming.items;

create or replace table raw.users as
select * from incoming.users;

delete from meta.log;
insert into meta.log by name select * from incoming.log;

delete from meta.sources;
insert into meta.sources by name select * from incoming.sources;
