-- The batch's rows of stages.recall.
select
    members.request_id,
    members.user_id,
    catalogue.item_id,
    recall.rank,
    recall.score,
    $channel_names[recall.channel_index + 1] as channel
from batch.recall
inner join batch.members using (request)
inner join run.catalogue using (item_key);
