-- Stores served lists, but not those of users who have been erased since, and drops those past their time.
insert into live.lists by name
select arrived.*
from incoming.shown as arrived
anti join meta.erased_in('incoming.shown') as gone
    on arrived.user_id = gone.user_id and arrived.shown_at <= gone.erased_at;

delete from live.lists
where shown_at < $oldest;
