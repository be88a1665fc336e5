-- One row: whether the features have as many events as the log. Someone may have deleted some by hand.
select events = (select count(*) from raw.events) as is_whole from features.totals;
