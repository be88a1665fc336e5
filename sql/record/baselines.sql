-- The rows of eval.baselines, for a batch whose lists in `batch.judged_lists` are the baselines'.
select lists.stage as baseline, members.request_id, catalogue.item_id, lists.rank
from batch.judged_lists as lists
semi join batch.probes using (request, item_key)
inner join batch.members using (request)
inner join run.catalogue using (item_key);
