-- One row per request of `scope.asked`, with its cursor.
select
    asked.request,
    asked.request_id,
    asked.user_id,
    users.user_key,
    asked.as_of,
    coalesce(clock.last_seq, 0) as last_seq
from scope.asked
left join features.users using (user_id)
asof left join scope.clock on asked.as_of >= clock.occurred_at
order by last_seq, asked.as_of, asked.request;
