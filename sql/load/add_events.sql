-- Stores the staged events of a new log.
insert into raw.events by name
select * exclude (file_number) from incoming.events
order by position;
