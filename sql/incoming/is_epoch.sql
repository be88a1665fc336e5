-- Whether a time is the start of 1970 in some zone. Among real dates, that stands for a missing time.
create or replace macro incoming.is_epoch(occurred_at) as (occurred_at between '1969-12-31' and '1970-01-02');
