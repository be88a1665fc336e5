-- One row per liked event since the first of live.lists. On a shop's log, one of the highest worth is a line
-- of an order, which `order_key` names. Every other one counts as a click.
create or replace view live.responses as
select
    events.position,
    events.user_id,
    events.session_id,
    events.item_id,
    events.occurred_at,
    events.event_type,
    events.recommendation_id,
    summary.is_shop and events.worth = summary.top_worth as is_order,
    case
        when is_order then events.user_id || ' ' || coalesce(events.order_id, events.occurred_at::varchar)
    end as order_key,
    case when is_order then events.value end as revenue
from raw.judged_events as events
cross join features.summary
where events.liked and events.occurred_at >= (select min(lists.shown_at) - interval 1 day from live.lists);
