-- One row per stored event, saying whether it is liked or low.
create or replace view raw.judged_events as
select
    events.position,
    events.user_id,
    events.item_id,
    events.rating,
    events.occurred_at,
    raw.is_liked(events.rating, events.event_type, log.liked_from, log.unliked_events)
    and not coalesce(events.is_return, false) as liked,
    coalesce(events.rating <= log.low_to and events.rating < log.liked_from, false) as low
from raw.events
cross join meta.log;
