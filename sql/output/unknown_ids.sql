-- One row per distinct user or item id of a supplied table that the warehouse lacks.
select columns($entity || '_id') as id from query_table($supplied)
except
select columns($entity || '_id') as id from query_table('features.' || $entity || 's')
order by id;
