-- One row per entity and power of two: how many users, or items, have at least that many events and under
-- twice as many.
select entity, (2 ** floor(log2(events)))::bigint as at_least, count(*) as members
from (
    select 'users' as entity, count(*) as events from features.histories
    where worth != 0
    group by user_key
    union all
    select 'items' as entity, count(*) as events from features.histories
    where worth != 0
    group by item_key
)
group by all
order by all;
