-- One row per item of the train split, ranked by the number of users who liked it there.
create or replace view features.popular as
select
    row_number() over (order by liked_count desc, item_key asc) as rank,
    item_id,
    liked_count
from features.liked_counts_of('features.train_events');
