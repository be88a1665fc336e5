-- The batch's rows of stages.recall.
select
    batch.request_id,
    batch.user_id,
    catalogue.item_id,
    recall.rank,
    recall.score,
    $recall_channels[recall.channel_index + 1] as channel
from work.recall
inner join work.batch using (request)
inner join scope.catalogue using (item_key);
