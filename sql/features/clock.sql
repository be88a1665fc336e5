-- One row per distinct event time, with the last event at that time. It turns a time into a cursor.
create or replace view features.clock as
select occurred_at, max(seq) as last_seq
from features.timeline
group by occurred_at;
