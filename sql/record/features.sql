-- The batch's rows of stages.features.
select members.request_id, members.user_id, catalogue.item_id, feature_values.feature_values
from batch.candidates
inner join batch.feature_values using (candidate)
inner join batch.members using (request)
inner join run.catalogue using (item_key);
