-- The rows of eval.baselines, for a batch whose channels are the baselines.
select
    $channel_names[recall.channel_index + 1] as baseline,
    members.request_id,
    catalogue.item_id,
    recall.rank
from batch.recall
semi join batch.probes using (request, item_key)
inner join batch.members using (request)
inner join run.catalogue using (item_key);
