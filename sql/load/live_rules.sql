-- One row: what judging live events takes from the stored ones. In a log where every event has a type, one
-- that comes without gets the weakest type that is liked.
select
    (
        select arg_min(event_type, row(worth, -events, event_type)) filter (where liked) from raw.event_types
        having sum(events) = (select totals.events from features.totals)
    ) as usual_type,
    (
        select coalesce(list(id), []) from (
            select user_id as id from features.users
            union all
            select item_id as id from features.items
        )
        where case when length(id) <= 16 then incoming.may_be_no_value(id) or id = '0' end
    ) as real_ids;
