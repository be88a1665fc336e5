-- One row: what the stored log has.
select
    count(rating) > 0 as has_rating,
    count(event_type) > 0 as has_event,
    coalesce(avg((year(occurred_at) >= 1980)::integer) > 0.5, false) as has_real_dates,
    exists(select 1 from raw.items) as has_item,
    exists(select 1 from raw.users) as has_user
from raw.events;
