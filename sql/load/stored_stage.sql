-- The rows of one stage of a recorded run, list by list.
select stage.*
from query_table($stage) as stage
where stage.run_id = $run_id
order by features.natural_order(stage.request_id), stage.rank, stage;
