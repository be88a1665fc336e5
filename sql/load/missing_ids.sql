-- One row per id that stands for a missing one. A word such as NA is a real id only if it is
-- one of many text ids, and about as busy as they are. The user 0 is how shops write a guest, so it is
-- missing if it is far busier than every other user, unless the users are numbered 0, 1, 2 and so on.
-- Ids are those of users, items and sessions, and the session 0 is judged like the user 0.
with sightings as (
    select 'user' as entity, user_text as id, count(*) as events from incoming.wanted_rows
    group by all
    union all
    select 'item' as entity, item_text as id, count(*) as events from incoming.wanted_rows
    group by all
    union all
    select 'session' as entity, session_text as id, count(*) as events from incoming.wanted_rows
    group by all
    union all
    select entity, id, events from incoming.stored_ids
),

ids as (
    select
        entity,
        id,
        sum(events) as events,
        incoming.may_be_no_value(id) or (entity != 'item' and id = '0') as is_doubtful
    from sightings
    where id is not null
    group by entity, id
),

ordinary as (
    select
        entity,
        count(*) >= 100 and avg((try_cast(id as double) is null)::integer) > 0.5 as are_many_texts,
        bool_or(id = '1') and count(*) >= 0.9 * max(try_cast(id as double)) as are_numbered,
        if(count(*) >= 5, greatest(5 * max(events), 20), null) as most_events_of_zero,
        bool_or(starts_with(id, '-')) as have_signs,
        least(greatest(3 * quantile_disc(events, 0.99), 20), 0.02 * sum(events)) as most_events
    from ids
    where not is_doubtful
    group by entity
)

select ids.entity, ids.id
from ids
left join ordinary using (entity)
where
    ids.is_doubtful
    and not list_contains($real_ids::varchar[], ids.id)
    and not coalesce(
        case
            when incoming.is_no_value(ids.id) then false
            when ids.id = '0'
                then ordinary.are_numbered or coalesce(ids.events <= ordinary.most_events_of_zero, true)
            when ids.id = '-1' then ordinary.have_signs
            else ordinary.are_many_texts and ids.events <= ordinary.most_events
        end,
        false
    );
