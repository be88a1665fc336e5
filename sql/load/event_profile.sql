-- One row: the ratings of the rows that are to be stored.
with numbers as (
    select incoming.number_of(rating_text) as rating
    from incoming.wanted_rows
    where not coalesce(list_contains($ignored_events::varchar[], lower(event_text)), false)
)

select
    count(rating) as ratings,
    min(rating) as lowest,
    max(rating) as highest,
    bool_and(rating in (-1, 0, 1)) as is_binary,
    avg((rating > 5)::integer) as share_above_5,
    avg((rating > 10)::integer) as share_above_10
from numbers;
