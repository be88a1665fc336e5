-- One row per liked or low event, and one sampled unobserved item for each liked one, marked as such.
-- A serving model is validated on the label window, so it leaves that out.
with events as (
    select * from fit.learnable
    where $holdout or not in_window
),

pool as (
    select item_key, row_number() over (order by item_key) - 1 as slot
    from (select distinct item_key from events)
),

-- A draw that hits one of the user's own items is thrown away, so there are several.
draws as (
    select
        events.seq,
        events.user_key,
        attempts.attempt,
        hash(events.seq, attempts.attempt, $seed) % (select count(*) from pool) as slot
    from events
    cross join range(8) as attempts (attempt)
    where events.liked
),

unobserved as (
    select draws.seq, draws.user_key, arg_min(pool.item_key, draws.attempt) as item_key
    from draws
    inner join pool using (slot)
    anti join events using (user_key, item_key)
    group by draws.seq, draws.user_key
)

select user_key, item_key, label, (label = 'liked')::float as gain
from (
    select seq, user_key, item_key, if(liked, 'liked', 'low') as label from events
    where liked or low
    union all
    select seq, user_key, item_key, 'sampled_unobserved' as label from unobserved
)
order by seq, label;
