-- One row per item whose content the model has no vector of, with that content.
select * from features.item_contents
anti join run.content_rows using (item_key)
order by item_key;
