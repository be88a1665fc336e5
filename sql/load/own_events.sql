-- One row per event that a request brings along, with what is wrong with it, if anything.
with parsed as (
    select
        *,
        incoming.number_of(rating) as parsed_rating,
        incoming.time_of(occurred_at, $date_order::varchar) as parsed_at
    from incoming.cells
)

select
    place,
    item_id,
    parsed_rating as rating,
    if(year(parsed_at) between 1 and 9999, parsed_at, null) as occurred_at,
    event_type,
    case
        when item_id is null then 'has no item'
        when parsed.rating is not null and parsed_rating is null
            then 'has the unreadable rating ' || left(parsed.rating, 60)
        when parsed.occurred_at is not null and not coalesce(year(parsed_at) between 1 and 9999, false)
            then 'has the unreadable time ' || left(parsed.occurred_at, 60)
    end as fault
from parsed
order by place;
