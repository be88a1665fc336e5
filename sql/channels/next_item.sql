-- What came after the request's latest items in training, the last of them counting most.
create or replace table channels.next_item as
select
    recent.request,
    catalogue.item_key,
    1000 * features.exact_sum(transitions.share / recent.recency) as score
from work.recent
inner join model.transitions using (item_code)
inner join scope.catalogue on transitions.next_code = catalogue.item_code
where recent.recency <= $recall_seeds
group by recent.request, catalogue.item_key;
