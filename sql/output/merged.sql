-- The batch's rows of stages.merged.
select
    batch.request_id,
    batch.user_id,
    catalogue.item_id,
    merged.rank,
    $recall_channels[merged.source_index + 1] as source,
    sources.sources
from work.merged
inner join scope.sources using (source_bits)
inner join work.batch using (request)
inner join scope.catalogue using (item_key);
