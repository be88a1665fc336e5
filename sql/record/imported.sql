-- The batch's rows of stages.final for imported lists, and whether the request's rules bar each item.
select
    members.request_id,
    members.user_id,
    imported.item_id,
    imported.rank,
    catalogue.title,
    imported.score,
    'imported' as sources,
    false as relaxed,
    barred.request is not null as is_barred
from batch.members
inner join intake.imported using (user_id)
left join run.catalogue using (item_id)
left join (select distinct request, item_key from batch.excluded) as barred using (request, item_key);
