-- One row per request and recommended item of the newest run, with titles.
create or replace view stages.latest as
select run_id, request_id, user_id, rank, item_id, title, score, sources, relaxed
from stages.final
where run_id = (select max(runs.run_id) from stages.runs)
order by features.natural_order(request_id), rank;
