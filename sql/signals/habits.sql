-- One row per request that has a history: its user's breadth and pace, and how often they come back to items.
with items as (
    select
        request,
        count(*) as visits,
        sum(purchases) as purchases,
        min(visits_ago) as visits_ago,
        max(visits_ago) as first_visit,
        min(occurred_at) as first_at
    from batch.visited
    group by request, item_key
)

select
    request,
    ln(1 + count(*)) as log_breadth,
    ln(1 + count(*) filter (where items.visits_ago = 0)) as log_last_visit_breadth,
    ln(2 + max(items.first_visit)) as log_visits,
    ln(1 + sum(items.purchases)) as log_purchases,
    ln(1 + greatest(epoch(members.as_of - min(items.first_at)), 0) / 86400) as log_days_known,
    (sum(items.visits) - count(*) + 1) / (sum(items.visits) + 4) as revisit_share,
    (sum(greatest(items.purchases - 1, 0)) + 0.5) / (sum(items.purchases) + 4) as reorder_share,
    members.exclusion = 'seen' as wants_new_items
from items
inner join batch.members using (request)
group by request, members.as_of, members.exclusion;
