-- The items that the most users have bought in the request's window of time.
select members.request, in_window.item_key, in_window.buyers as score
from batch.members
inner join batch.in_window using (as_of, window_seconds)
where in_window.buyers > 0 and members.quotas[$part + 1] > 0;
