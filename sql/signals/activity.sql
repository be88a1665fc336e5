-- One row per candidate that was lately active: its events in the three trending windows, and how they went.
select
    candidates.candidate,
    ln(1 + max(activity.events) filter (where activity.size = $recall_windows[1])) as log_events_short,
    ln(1 + max(activity.events) filter (where activity.size = $recall_windows[2])) as log_events_medium,
    ln(1 + max(activity.events) filter (where activity.size = $recall_windows[3])) as log_events_long,
    (2 * sum(activity.likes) - sum(activity.events)) / (sum(activity.events) + 4) as recent_approval,
    20 - features.log_seconds(max(activity.last_at), candidates.as_of) as activity_freshness
from batch.candidates
inner join moment.ticks using (last_seq)
inner join moment.activity using (size, tick, item_key)
group by candidates.candidate, candidates.as_of;
