-- One row per item and split: the item's first event in that split.
create or replace table features.debuts as
select item_key, split_order, min(seq) as first_seq, min(occurred_at) as first_at
from features.events
group by item_key, split_order
order by item_key, split_order;
