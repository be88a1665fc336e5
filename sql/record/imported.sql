-- The batch's rows of stages.final for imported lists, and whether the request had seen each item.
select
    members.request_id,
    members.user_id,
    imported.item_id,
    imported.rank,
    catalogue.title,
    imported.score,
    'imported' as sources,
    false as relaxed,
    seen.request is not null as is_seen
from batch.members
inner join intake.imported using (user_id)
left join run.catalogue using (item_id)
left join batch.seen using (request, item_key);
