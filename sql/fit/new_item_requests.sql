-- One row per request whose only targets are items that pass for new ones.
select labels.request from fit.labels
inner join run.catalogue using (item_key)
where labels.is_target
group by labels.request
having count(catalogue.first_seq) = 0;
