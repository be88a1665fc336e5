-- One row per item and split: the item's first event in that split, and the log's votes up to it.
create or replace table features.debuts as
select item_key, split_order, min(seq) as first_seq, min(occurred_at) as first_at, min(votes) as first_vote
from features.timeline
group by item_key, split_order
order by item_key, split_order;
