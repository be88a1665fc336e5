-- One row per candidate that its user has met before: how much, how lately, and whether it is due again.
with spending as (
    select request, features.exact_sum(log_value) / count(*) as usual from batch.visited
    where purchases > 0
    group by request
),

faded as (
    select
        candidates.candidate,
        candidates.as_of,
        visited.*,
        features.halved(visited.occurred_at, candidates.as_of, 2) as left_2,
        features.halved(visited.occurred_at, candidates.as_of, 14) as left_14,
        features.halved(visited.occurred_at, candidates.as_of, 90) as left_90,
        visited.log_value - spending.usual as value_over_usual,
        if(visited.purchases > 0, visited.occurred_at, null) as bought_at
    from batch.candidates
    inner join batch.visited using (request, item_key)
    left join spending using (request)
)

select
    candidate,
    features.log_sum(views * left_2) as views_2_days,
    features.log_sum(views * left_14) as views_14_days,
    features.log_sum(views * left_90) as views_90_days,
    features.log_sum(carts * left_2) as carts_2_days,
    features.log_sum(carts * left_14) as carts_14_days,
    features.log_sum(carts * left_90) as carts_90_days,
    features.log_sum(purchases * left_2) as purchases_2_days,
    features.log_sum(purchases * left_14) as purchases_14_days,
    features.log_sum(purchases * left_90) as purchases_90_days,
    features.log_sum(rejections * left_90) as rejections_90_days,
    features.log_sum(purchases * pow(0.5, visits_ago)) as purchases_1_visit,
    features.log_sum(purchases * pow(0.5, visits_ago / 4)) as purchases_4_visits,
    features.log_sum(purchases * pow(0.5, visits_ago / 16)) as purchases_16_visits,
    features.log_sum(views * pow(0.5, visits_ago)) as views_1_visit,
    features.log_sum(pow(0.5, visits_ago / 4)) as met_4_visits,
    ln(1 + count(*)) as log_visits_met,
    ln(1 + sum(purchases)) as log_visits_bought,
    sum(purchases) / (2 + max(visits_ago)) as bought_share,
    ln(1 + min(visits_ago)) as log_visits_since_met,
    ln(1 + min(visits_ago) filter (where purchases > 0)) as log_visits_since_bought,
    arg_max(value_over_usual, bought_at) as last_value_over_usual,
    max(value_over_usual) filter (where purchases > 0) as most_value_over_usual,
    count(bought_at) > 0 as was_bought,
    max(bought_at) = max(occurred_at) as bought_when_last_met,
    ln(1 + greatest(epoch(as_of - max(occurred_at)), 0) / 86400) as log_days_since_met,
    ln(1 + greatest(epoch(as_of - max(bought_at)), 0) / 86400) as log_days_since_bought,
    ln(1 + epoch(max(bought_at) - min(bought_at)) / 86400 / nullif(count(bought_at) - 1, 0)) as log_usual_gap,
    log_days_since_bought - log_usual_gap as log_due
from faded
group by candidate, as_of;
