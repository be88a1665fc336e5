-- One row per supplied request, pair or event, as `$kind` says: parsed, and with its fault if it has one.
with parsed as (
    select
        * replace (coalesce(request_id, place::varchar) as request_id),
        incoming.number_of(rating_text) as rating,
        incoming.time_of(time_text, $date_order::varchar) as any_time,
        if(year(any_time) between 1 and 9999, any_time, null) as as_of
    from incoming.cells
)

select
    * exclude (any_time),
    case
        when $kind = 'pair' and (user_id is null or item_id is null) then 'lacks a user or an item'
        when $kind = 'pair' and as_of is null then 'has no readable time'
        when $kind = 'request' and user_id is null then 'has no user'
        when $kind = 'event' and item_id is null then 'has no item'
        when rating_text is not null and rating is null
            then 'has the unreadable rating ' || left(rating_text, 60)
        when time_text is not null and as_of is null
            then 'has the unreadable ' || if($kind = 'event', 'time ', 'as_of ') || left(time_text, 60)
        when place > min(place) over (partition by request_id) then 'repeats the request_id ' || request_id
    end as fault
from parsed
order by place;
