-- One row per request whose only targets are items that the recall model has not learned.
select labels.request from fit.labels
inner join run.catalogue using (item_key)
where labels.is_target
group by labels.request
having max(catalogue.item_code) = 1;
