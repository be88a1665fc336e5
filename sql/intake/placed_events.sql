-- One row per event of `intake.judged_events` that its request sees and the warehouse lacks. Its `seq` falls
-- between the stored events of its user and session. Without a time, it happens as its request is made.
with timed as (
    select
        given.* replace (coalesce(given.occurred_at, requests.as_of) as occurred_at),
        given.occurred_at as given_at,
        null::double as value,
        requests.request,
        requests.user_key,
        items.item_key
    from intake.judged_events as given
    inner join intake.located as requests using (request_id)
    left join features.items using (item_id)
    where requests.is_now or given.occurred_at is null or given.occurred_at <= requests.as_of
),

stored as (
    select *, max(seq) over (partition by request, occurred_at) as last_seq
    from (
        select asked.request, events.item_key, events.occurred_at, events.seq
        from features.histories as events
        inner join (select distinct request, user_key from timed) as asked using (user_key)
        where events.worth != 0
        union all
        select request, item_key, occurred_at, seq from intake.session_events
    )
)

select
    timed.*,
    greatest(clock.last_seq, earlier.last_seq, 0)
    + row_number() over (partition by timed.request order by timed.occurred_at, timed.place)
    / (1 + count(*) over (partition by timed.request)) as seq
from timed
asof left join intake.clock on timed.occurred_at >= clock.occurred_at
asof left join stored as earlier
    on timed.request = earlier.request and timed.occurred_at >= earlier.occurred_at
anti join stored as events
    on
        timed.request = events.request
        and timed.item_key = events.item_key
        and timed.given_at = events.occurred_at;
