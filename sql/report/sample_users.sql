-- One row each for a light, a typical and a heavy user.
with sizes as (
    select user_key, user_id, count(*) as events from features.events
    where worth != 0
    group by user_key, user_id
)

select user_id
from sizes
qualify
    row_number() over (order by events, user_key) - 1 in (
        count(*) over () // 10, count(*) over () // 2, count(*) over () * 9 // 10
    )
order by events, user_key;
