-- The rows of live.experiments for the metrics in which something has happened, the newest experiment first.
select * from live.experiments
qualify max(abs(per_user)) over (partition by scenario, experiment, metric) > 0 or metric = 'clicks'
order by since desc, scenario asc, experiment asc, metric asc, verdict != 'control' asc, variant asc;
