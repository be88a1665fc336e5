-- Keeps the valid rows as events.
insert into incoming.events by name select * from incoming.kept_of('incoming.judged');

-- This frees its memory.
drop table incoming.judged;
