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
    coalesce(events.rating <= log.low_to and events.rating < log.liked_from, false) as low,
    events.event_type,
    events.order_id,
    events.session_id,
    events.quantity,
    events.value,
    case
        when events.is_return or low then -1
        when events.rating < log.liked_from then -0.1
        else coalesce(raw.worth(events.event_type, log.options), 1)
    end::float as worth
from raw.events
cross join meta.log;
