-- One row per request of `scope.asked`, with its cursor. Without a time, it is made at the newest event.
with timed as (
    select asked.* replace (coalesce(asked.as_of, summary.last_at) as as_of)
    from scope.asked
    cross join features.summary
)

select
    timed.request,
    timed.request_id,
    timed.user_id,
    users.user_key,
    timed.as_of,
    coalesce(clock.last_seq, 0) as last_seq
from timed
left join features.users using (user_id)
asof left join features.clock on timed.as_of >= clock.occurred_at
order by last_seq, timed.request;
