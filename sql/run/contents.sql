-- One row per item with content. If that is as it was in training, the item has its `row` in the model's
-- content vectors. Otherwise it has the content, from which its vector is made.
select
    item_contents.* replace (
        if(trained_contents.row is null, item_contents.text, null) as text,
        if(trained_contents.row is null, item_contents.supplied, null) as supplied
    ),
    trained_contents.row
from features.item_contents
left join run.trained_contents using (item_id, digest);
