-- One row per row of another tool's lists, renumbered from 1, with what is wrong with it, if anything.
with parsed as (
    select *, if($by_score, -1, 1) * try_cast(replace(ordering, ',', '.') as double) as sort_key
    from incoming.cells
)

select
    place,
    user_id,
    item_id,
    row_number() over (partition by user_id order by sort_key, place)::integer as rank,
    -sort_key::float as score,
    case
        when user_id is null or item_id is null then 'lacks a user or an item'
        when not coalesce(isfinite(sort_key), false) then 'has no number as its rank or score'
        when place > min(place) over (partition by user_id, item_id) then 'repeats an item for its user'
        when not $by_score and place > min(place) over (partition by user_id, sort_key)
            then 'repeats a rank for its user'
    end as fault
from parsed
order by place;
