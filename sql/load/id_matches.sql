-- One row: how many ids a staged item or user file has, how many of them the log has, and examples of both.
with logged as (
    select id from incoming.logged_ids
    where entity = $entity
)

select
    count(listed.id) as ids,
    count(logged.id) as logged_ids,
    min(listed.id, 3) as examples,
    (select min(every_id.id, 3) from logged as every_id) as logged_examples
from (select #1 as id from query_table($staged)) as listed
left join logged on listed.id = logged.id;
