-- The items whose users in the request's window of time most outnumber those of the window before, measured
-- against the swings that chance gives such counts.
select
    members.request,
    in_window.item_key,
    (in_window.users - in_window.users_before) / sqrt(in_window.users + in_window.users_before) as score
from batch.members
inner join batch.in_window using (as_of, window_seconds)
where in_window.users > 0 and members.quotas[$part + 1] > 0;
