-- One row per request of `intake.requests`, with its user's key and its cursor. A request that is made now
-- sees all of its user's events, even those that a fast clock has dated ahead. A request with only a
-- session is that of the user under whom the session's anonymous events are stored.
with named as (
    select * replace (coalesce(user_id, raw.visitor_id(session_id)) as user_id) from intake.requests
)

select
    requests.*,
    users.user_key,
    coalesce(clock.last_seq, 0) as last_seq,
    if(requests.is_now, 2147483647, coalesce(clock.last_seq, 0)) as own_last_seq
from named as requests
left join features.users using (user_id)
asof left join intake.clock on requests.as_of >= clock.occurred_at
order by last_seq, requests.shown_at, requests.rule_set, requests.request;
