-- The batch's rows of stages.final for imported lists, and whether the request had seen each item.
select
    batch.request_id,
    batch.user_id,
    imported.item_id,
    imported.rank,
    catalogue.title,
    imported.score,
    'imported' as sources,
    false as relaxed,
    seen.request is not null as is_seen
from work.batch
inner join scope.imported using (user_id)
left join scope.catalogue using (item_id)
left join work.seen using (request, item_key);
