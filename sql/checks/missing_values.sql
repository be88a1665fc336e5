-- Events whose user, item or time is missing or unreadable (or whose rating is, in a strict log).
create or replace view checks.missing_values as
select events.*
from raw.events
cross join meta.log
where
    events.user_id is null
    or events.item_id is null
    or events.occurred_at is null
    or (log.is_strict and events.rating is null);
