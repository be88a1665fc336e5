-- One row per item with content that exists by the last learnable event.
select item_contents.*
from features.item_contents
inner join features.items using (item_key)
where
    coalesce(items.available_from <= (select max(learnable.occurred_at) from fit.learnable), items.is_listed)
    or items.item_key in (select learnable.item_key from fit.learnable)
order by item_contents.item_key;
