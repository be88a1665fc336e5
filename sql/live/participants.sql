-- One row per experiment and user or session in it, with all that they did from their first list on, credited
-- or not, until a day after the experiment's last list.
create or replace view live.participants as
with exposures as (
    select
        scenario,
        experiment,
        user_id,
        variant,
        is_control,
        share,
        min(shown_at) as exposed_at,
        max(max(shown_at)) over (partition by scenario, experiment) + interval 1 day as ends_at
    from live.lists
    where experiment is not null
    group by scenario, experiment, user_id, variant, is_control, share
),

responses as (
    select *, unnest(live.names_of(user_id, session_id)) as visitor from live.responses
)

select
    exposures.* exclude (ends_at),
    count(*) filter (where not responses.is_order) as clicks,
    count(distinct responses.order_key) as orders,
    coalesce(sum(responses.revenue), 0) as revenue
from exposures
left join responses
    on
        exposures.user_id = responses.visitor
        and responses.occurred_at between exposures.exposed_at and exposures.ends_at
group by all;
