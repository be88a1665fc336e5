-- One row per candidate: its recent buyers, and its conversion, reorder rate and value in training.
with recent as (
    select
        candidates.candidate,
        max(activity.sales) filter (where activity.size = $recall_windows[2]) as medium_sales,
        max(activity.sales) filter (where activity.size = $recall_windows[3]) as long_sales,
        max(activity.events) filter (where activity.size = $recall_windows[3]) as long_events
    from batch.candidates
    inner join moment.ticks using (last_seq)
    inner join moment.activity using (size, tick, item_key)
    group by candidates.candidate
)

select
    candidate,
    ln(1 + recent.medium_sales) as log_buyers_medium,
    ln(1 + recent.long_sales) as log_buyers_long,
    recent.long_sales / (recent.long_events + 5) as recent_conversion,
    sales.buyers / (sales.visitors + 5) as conversion,
    sales.rebuyers / (sales.buyers + 3) as reorder_rate,
    sales.revisitors / (sales.visitors + 3) as revisit_rate,
    ln(1 + greatest(sales.usual_value, 0)) as log_value
from batch.candidates
inner join run.catalogue using (item_key)
left join model.sales using (item_id)
left join recent using (candidate);
