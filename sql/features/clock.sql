-- One row per distinct event time, with the last event at that time. It turns a time into a cursor.
create or replace table features.clock as
select occurred_at, max(seq) as last_seq
from features.events
group by occurred_at
order by occurred_at;
