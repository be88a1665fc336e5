-- One row per item of the train split, ranked by the number of users who liked it there. The `popular`
-- channel of `classic` lists those that are `in_catalogue`, in this order.
create or replace view features.popular as
with counts as (
    select *, features.natural_order(item_id) as item_order
    from features.liked_counts_of('features.train_events')
)

select
    rank,
    item_id,
    liked_count,
    item_key in (select sampled.item_key from features.sampled_events_of('features.train_events') as sampled)
        as in_catalogue
from features.chart_of('counts', null);
