-- Puts each user's events together again, so that a request reads few of the table's blocks.
create or replace temporary table sorted as
select * from features.histories
order by user_key, seq;

delete from features.histories;
insert into features.histories select * from sorted;
drop table sorted;
update features.totals set sorted_events = events;
