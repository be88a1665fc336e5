-- One row per column of `incoming.cells` that has at least half as many of the log's ids as any other has.
with cells as (select * from incoming.cells unpivot (cell for name in (columns(*))))

select cells.name
from cells
semi join incoming.logged_ids as logged on cells.cell = logged.id and logged.entity = $entity
group by cells.name
qualify 2 * count(distinct cells.cell) >= max(count(distinct cells.cell)) over ()
order by cells.name;
