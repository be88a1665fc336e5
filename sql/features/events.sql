-- One row per event, with its split. `seq` is its place in the whole log by time, then input position.
-- `split_order` is 1 for train, 2 for validation, 3 for test and 4 for cold_start.
create or replace table features.events as
with ordered as (
    select
        users.user_key,
        items.item_key,
        events.rating,
        events.occurred_at,
        row_number() over (order by events.occurred_at, events.position)::integer as seq
    from raw.events
    inner join features.users using (user_id)
    inner join features.items using (item_id)
),

counted as (
    select
        *,
        row_number() over (partition by user_key order by seq desc) as place_from_end,
        count(*) over (partition by user_key) as user_events
    from ordered
),

split as (
    select
        *,
        (case when user_events < 3 then 4 else greatest(4 - place_from_end, 1) end)::tinyint as split_order
    from counted
)

select
    users.user_id,
    items.item_id,
    split.rating,
    split.occurred_at,
    ['train', 'validation', 'test', 'cold_start'][split.split_order] as split,
    coalesce(split.rating >= log.liked_from, true) as liked,
    coalesce(split.rating <= log.low_to, false) as low,
    split.user_key,
    split.item_key,
    split.seq,
    split.split_order
from split
inner join features.users using (user_key)
inner join features.items using (item_key)
cross join meta.log
order by split.user_key, split.seq;
