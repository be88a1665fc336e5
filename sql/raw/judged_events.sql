-- One row per stored event, saying whether it is liked or low.
create or replace view raw.judged_events as
select
    events.position,
    events.user_id,
    events.item_id,
    events.rating,
    events.occurred_at,
    coalesce(events.rating >= log.liked_from, true) as liked,
    coalesce(events.rating <= log.low_to, false) as low
from raw.events
cross join meta.log;
