-- Stores the invalid rows of `$rejected` that no earlier load has set aside.
insert into raw.rejected_events
select * from query_table($rejected)
except
select * from raw.rejected_events;
