-- Notes the users or items that the events after `$last_position` are the first to name.
insert into touched
with named as (
    select distinct columns('^' || $entity || '_id') as id from raw.events
    where position > $last_position
),

known as (
    select id from (select #2 as id from query_table('features.' || $entity || 's'))
    semi join named using (id)
)

select $entity as entity, id from named
anti join known using (id);
