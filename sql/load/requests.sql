-- One row per supplied request, with what is wrong with it, if anything.
with parsed as (
    select
        place,
        user_id,
        as_of as as_of_text,
        coalesce(request_id, place::varchar) as request_id,
        incoming.time_of(as_of, $date_order::varchar) as parsed_at
    from incoming.cells
)

select
    place,
    request_id,
    user_id,
    if(year(parsed_at) between 1 and 9999, parsed_at, null) as as_of,
    case
        when user_id is null then 'has no user'
        when as_of_text is not null and as_of is null then 'has the unreadable as_of ' || left(as_of_text, 60)
        when place > min(place) over (partition by request_id) then 'repeats the request_id ' || request_id
    end as fault
from parsed
order by place;
