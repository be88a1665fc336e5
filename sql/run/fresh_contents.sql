-- One row per item whose content is new, or has changed, since the model was trained.
select *
from features.item_contents
anti join run.trained_contents using (item_id, digest)
order by item_key;
