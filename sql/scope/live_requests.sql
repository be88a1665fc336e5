-- One row per request of `scope.asked`, with its cursor. A request that is made now sees all of its user's
-- events, even those that a fast clock has dated ahead.
select
    asked.request,
    asked.request_id,
    asked.user_id,
    users.user_key,
    asked.as_of,
    asked.shown_at,
    coalesce(clock.last_seq, 0) as last_seq,
    if(asked.is_now, 2147483647, coalesce(clock.last_seq, 0)) as own_last_seq
from scope.asked
left join features.users using (user_id)
asof left join scope.clock on asked.as_of >= clock.occurred_at
order by last_seq, asked.shown_at, asked.request;
