-- Adds the staged events that are not stored yet, with their titles and rejected rows.
insert into raw.events by name
with unknown_ids as (
    select staged.*
    from incoming.events as staged
    anti join raw.events as stored using (event_id, user_id, item_id)
),

stored_copies as (
    select
        user_id,
        item_id,
        rating,
        occurred_at,
        event_type,
        is_return,
        count(*) as copies,
        count(*) filter (where event_id is null) as copies_without_id
    from raw.events
    where occurred_at >= (select min(staged.occurred_at) from incoming.events as staged)
    group by all
),

-- Where either side has no id, the nth identical row is new only if fewer than n are stored.
known as (
    select staged.position
    from unknown_ids as staged
    inner join stored_copies as stored
        on
            staged.user_id = stored.user_id
            and staged.item_id = stored.item_id
            and staged.occurred_at = stored.occurred_at
            and staged.rating is not distinct from stored.rating
            and staged.event_type is not distinct from stored.event_type
            and staged.is_return = stored.is_return
    qualify
        row_number()
            over (
                partition by
                    staged.user_id, staged.item_id, staged.occurred_at, staged.rating, staged.event_type,
                    staged.is_return
                order by staged.position
            )
        <= if(staged.event_id is null, stored.copies, stored.copies_without_id)
)

select
    unknown_ids.* exclude (file_number, position),
    unknown_ids.position + (select coalesce(max(stored.position), 0) from raw.events as stored) as position
from unknown_ids
anti join known using (position);

create or replace table raw.logged_titles as
select item_id, min_by(title, row(titled_at, title)) as title, min(titled_at) as titled_at
from (
    select * from raw.logged_titles
    union all
    select * from incoming.titles
)
group by item_id;

insert into raw.rejected_events
select * from incoming.rejected
except
select * from raw.rejected_events;
