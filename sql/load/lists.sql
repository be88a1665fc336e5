-- One row per row of another tool's lists, with its rank from 1 and what is wrong with it, if anything.
-- Given ranks keep their gaps, and move up by one if they count from 0.
with parsed as (
    select *, try_cast(replace(if($by_score, score, ordering), ',', '.') as double) as given
    from incoming.cells
)

select
    place,
    user_id,
    item_id,
    if(
        $by_score,
        row_number() over (partition by user_id order by given desc, place asc),
        try_cast(given + (min(given) over () = 0)::integer as integer)
    )::integer as rank,
    try_cast(if($by_score, given, -given) as float) as score,
    case
        when user_id is null or item_id is null then 'lacks a user or an item'
        when not coalesce(abs(given) < 1e38, false) then 'has no number as its rank or score'
        when place > min(place) over (partition by user_id, item_id) then 'repeats an item for its user'
        when $by_score then null
        when given not between 0 and 1e9 or given != floor(given) then 'has a rank that is not a place'
        when place > min(place) over (partition by user_id, given) then 'repeats a rank for its user'
    end as fault
from parsed
order by place;
