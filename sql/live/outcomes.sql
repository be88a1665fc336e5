-- One row per event that is credited to a list. `credited_by` is `name` if the event names the list. Or else
-- an order follows its user's or session's latest credited `click` on the item in the 7 days before. Or else
-- the event goes to the latest list that had `shown` them the item in the day before.
create or replace view live.outcomes as
with responses as (
    select *, unnest(live.names_of(user_id, session_id)) as visitor from live.responses
),

places as (
    select recommendation_id, item_id, shown_at, unnest(live.names_of(user_id, session_id)) as visitor
    from live.shown
    semi join responses using (item_id)
),

direct as (
    select responses.position, recommendation_id, 1 as strength, responses.occurred_at as led_at
    from responses
    semi join live.lists using (recommendation_id)
    union all
    select responses.position, places.recommendation_id, 3 as strength, places.shown_at as led_at
    from responses
    asof join places
        on
            responses.visitor = places.visitor
            and responses.item_id = places.item_id
            and responses.occurred_at >= places.shown_at
    where responses.occurred_at <= places.shown_at + interval 1 day
),

clicks as (
    select responses.visitor, responses.item_id, responses.occurred_at, direct.recommendation_id
    from responses
    inner join direct using (position)
    where not responses.is_order
    qualify
        row_number() over (
            partition by responses.visitor, responses.item_id, responses.occurred_at
            order by direct.strength asc, direct.led_at desc, direct.recommendation_id desc
        ) = 1
),

claims as (
    select * from direct
    union all
    select responses.position, clicks.recommendation_id, 2 as strength, clicks.occurred_at as led_at
    from responses
    asof join clicks
        on
            responses.visitor = clicks.visitor
            and responses.item_id = clicks.item_id
            and responses.occurred_at >= clicks.occurred_at
    where responses.is_order and responses.occurred_at <= clicks.occurred_at + interval 7 day
)

select
    claims.recommendation_id,
    ['name', 'click', 'shown'][claims.strength] as credited_by,
    events.* exclude (recommendation_id)
from claims
inner join live.responses as events using (position)
qualify
    row_number() over (
        partition by position order by claims.strength asc, claims.led_at desc, claims.recommendation_id desc
    ) = 1;
