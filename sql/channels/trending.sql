-- The items liked most in the latest votes of the whole log, each at its best over the trending windows.
select requests.request, charts.item_key, max(charts.score) as score
from batch.requests
inner join moment.ticks using (last_seq)
inner join moment.charts
    on
        requests.pool = charts.pool
        and ticks.size = charts.size
        and ticks.tick = charts.tick
        and requests.excluded_items + requests.quotas[$part + 1] >= charts.place
group by requests.request, charts.item_key;
