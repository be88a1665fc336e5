-- One row per `recommendation_id` and `rank`: an item that a server has given out.
create or replace view live.shown as
select
    recommendation_id,
    (first_rank - 1 + generate_subscripts(item_ids, 1))::integer as rank,
    user_id,
    session_id,
    unnest(item_ids) as item_id,
    scenario,
    variant,
    model,
    unnest(lists.sources) as sources,
    shown_at
from live.lists;
