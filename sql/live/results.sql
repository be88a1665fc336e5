-- One row per day, scenario and variant: its lists, and what was credited to them.
create or replace view live.results as
select * exclude (model, channel) from live.results_by(['day', 'scenario', 'variant'], null);
