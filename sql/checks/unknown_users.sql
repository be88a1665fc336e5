-- Events of a strict log whose user is not in the user table, if it has one.
create or replace view checks.unknown_users as
select events.*
from raw.events
anti join raw.users on events.user_id = users.user_id
where
    events.user_id is not null
    and (select log.is_strict from meta.log)
    and (select count(listed.user_id) from raw.users as listed) > 0;
