-- One row: what the stored log has.
select
    ratings > 0 as has_rating,
    exists(select 1 from raw.event_types) as has_event,
    2 * real_dates > events as has_real_dates,
    exists(select 1 from raw.items) as has_item,
    exists(select 1 from raw.users) as has_user
from features.totals;
