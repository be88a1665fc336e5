-- Stores the accepted events of the table `$events`. It leaves out those whose id is stored or came earlier,
-- and those of users who have been erased since.
insert into raw.events by name
with stored as (
    select event_id from raw.events
    semi join (
        select event_id from query_table($events)
        where event_id is not null
    ) using (event_id)
)

select arrived.* exclude (file_number) replace (arrived.position + $last_position as position)
from query_table($events) as arrived
anti join stored using (event_id)
anti join meta.erased_in($events) as gone
    on arrived.user_id = gone.user_id and arrived.occurred_at <= gone.erased_at
qualify
    arrived.event_id is null
    or arrived.position = min(arrived.position) over (partition by arrived.event_id)
order by arrived.position;
