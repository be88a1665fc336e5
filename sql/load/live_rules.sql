-- One row: what judging live events takes from the stored ones. In a log where every event has a type, one
-- that comes without gets the weakest type that is liked.
with ids as (
    select user_id as id from features.users
    union all
    select item_id as id from features.items
    where item_id != '0'
)

select
    (
        select arg_min(event_type, row(worth, -events, event_type)) filter (where liked) from raw.event_types
        having sum(events) = (select totals.events from features.totals)
    ) as usual_type,
    (
        select coalesce(list(id order by id), []) from ids
        where case when length(id) <= 16 then incoming.may_be_no_value(id) or id = '0' end
    ) as real_ids;
