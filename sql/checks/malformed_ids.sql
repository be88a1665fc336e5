-- User or item ids that are missing from their table's row or, in a strict log, not positive whole numbers.
create or replace view checks.malformed_ids as
with ids as (
    select 'user' as entity, user_id as id from raw.users
    union all
    select 'item' as entity, item_id as id from raw.items
)

select ids.*
from ids
cross join meta.log
where ids.id is null or (log.is_strict and not regexp_full_match(ids.id, '[1-9][0-9]*'));
