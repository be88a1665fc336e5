-- One row per supplied (user, item, time), with what is wrong with it, if anything.
with parsed as (
    select *, incoming.time_of(as_of, $date_order::varchar) as parsed_at from incoming.cells
)

select
    place,
    user_id,
    item_id,
    if(year(parsed_at) between 1 and 9999, parsed_at, null) as as_of,
    case
        when user_id is null or item_id is null then 'lacks a user or an item'
        when not coalesce(year(parsed_at) between 1 and 9999, false) then 'has no readable time'
    end as fault
from parsed
order by place;
