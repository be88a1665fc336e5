-- The batch's rows of eval.baselines.
select
    $baselines[baselines.channel_index + 1] as baseline,
    batch.request_id,
    catalogue.item_id,
    baselines.rank
from work.baselines
semi join scope.probes using (request, item_key)
inner join work.batch using (request)
inner join scope.catalogue using (item_key);
