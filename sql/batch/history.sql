-- One row per request and event that it sees: those of its user, and its own. Recency 1 is the latest.
with cursors as (select request, user_key, own_last_seq as last_seq from batch.members),

events as (
    select * from features.history_of('cursors')
    anti join run.hidden using (seq)
    union all by name
    select * from batch.own_events
)

select
    events.*,
    events.liked and events.worth >= (select totals.top_worth from features.totals) as bought,
    row_number() over backwards as recency,
    lead(events.occurred_at) over backwards as previous_at,
    catalogue.item_code,
    catalogue.first_at,
    catalogue.event_count
from events
inner join run.catalogue using (item_key)
window backwards as (partition by events.request order by events.seq desc);
