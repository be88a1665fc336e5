-- One row per column of a staged item or user file that could be its id, and has ids of the log.
with texts as (select columns(*)::varchar from query_table($staged)),

cells as (select * from texts unpivot (cell for name in (columns(*))))

select cells.name
from cells
left join incoming.logged_ids as logged on cells.cell = logged.id and logged.entity = $entity
group by cells.name
having count(logged.id) > 0 and count(distinct cells.cell) = count(*)
order by count(logged.id) desc, cells.name asc;
