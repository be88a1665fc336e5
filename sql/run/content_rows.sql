-- One row per item whose content is as it was in training, with its `row` in the model's content vectors.
select item_contents.item_key, trained_contents.row
from features.item_contents
inner join run.trained_contents using (item_id, digest)
order by item_contents.item_key;
