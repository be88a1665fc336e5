-- One row per distinct user or item id of `$ids` that the warehouse lacks.
select unnest($ids::varchar[]) as id
except
select columns($entity || '_id') as id from query_table('features.' || $entity || 's')
order by id;
