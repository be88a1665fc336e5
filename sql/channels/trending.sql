-- The items liked most in the latest events of the whole log, each at its best over the trending windows.
select requests.request, charts.item_key, max(charts.score) as score
from work.requests
inner join work.ticks using (last_seq)
inner join work.charts
    on
        ticks.size = charts.size
        and ticks.tick = charts.tick
        and requests.excluded_items + $quota_of['trending'] >= charts.place
group by requests.request, charts.item_key;
