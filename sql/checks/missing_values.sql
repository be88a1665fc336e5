-- Events whose user, item or time is missing or unreadable.
create or replace view checks.missing_values as
select *
from raw.events
where user_id is null or item_id is null or occurred_at is null;
