-- The batch's rows of stages.features.
select batch.request_id, batch.user_id, catalogue.item_id, feature_values.feature_values
from work.candidates
inner join work.feature_values using (candidate)
inner join work.batch using (request)
inner join scope.catalogue using (item_key);
