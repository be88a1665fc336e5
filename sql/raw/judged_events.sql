-- One row per stored event, with its worth, and whether it is liked or low.
create or replace view raw.judged_events as
with weighed as (
    select
        events.*,
        log.unliked_events,
        coalesce(events.rating <= log.low_to and events.rating < log.liked_from, false) as low,
        raw.rated_worth(coalesce(event_types.worth, 1), events.rating, log.liked_from, log.low_to) as rated,
        case
            when not coalesce(events.is_return, false) or rated = 0 or event_types.worth < 0 then rated
            when coalesce(events.quantity, -1) < 0 then -1
            -- Many exports give a view the quantity 0, which says nothing against the item.
            when rated < 0.5 and (log.options ->> 'returns') is null then rated
            else least(rated, -0.1)
        end::float as worth
    from raw.events
    left join raw.event_types using (event_type)
    cross join meta.log
)

select
    position,
    user_id,
    item_id,
    rating,
    occurred_at,
    raw.is_liked(worth, event_type, unliked_events) as liked,
    low,
    event_type,
    order_id,
    session_id,
    quantity,
    value,
    worth,
    recommendation_id
from weighed;
