-- One row per item: the users who met it, who bought it and who did so again, and what a purchase brings in.
with pairs as (
    select
        item_id,
        count(distinct occurred_at::date) as days_met,
        count(distinct occurred_at::date) filter (where bought) as days_bought,
        median(value) filter (where bought) as usual_value
    from fit.events
    group by item_id, user_key
)

select
    item_id,
    count(*)::integer as visitors,
    count(*) filter (where days_met > 1)::integer as revisitors,
    count(*) filter (where days_bought > 0)::integer as buyers,
    count(*) filter (where days_bought > 1)::integer as rebuyers,
    median(usual_value) as usual_value
from pairs
group by item_id
order by item_id;
