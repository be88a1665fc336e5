-- One request per user, as of the last event before the user's label window.
create or replace table fit.requests as
select
    user_key as request,
    user_id as request_id,
    user_id,
    user_key,
    max(occurred_at) as as_of,
    max(seq) as last_seq
from fit.learnable
where not in_window
group by user_key, user_id
order by last_seq;
