-- One row per split: its events, users, items and span of time.
create or replace view features.profile as
select
    split,
    count(*) as events,
    count(*) filter (where liked) as liked,
    count(distinct user_key) as users,
    count(distinct item_key) as items,
    min(occurred_at) as first_at,
    max(occurred_at) as last_at
from features.events
group by split
order by split = 'repeat', min(split_order);
