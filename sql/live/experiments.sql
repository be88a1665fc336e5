-- One row per experiment, variant and metric, as live.comparison_of judges them.
create or replace view live.experiments as
select * from live.comparison_of('live.participants');
