-- One row per time, window and item that users liked in the window or in the one before it, with the numbers
-- of those users.
with spans as (
    select distinct as_of, last_seq, window_seconds, as_of - to_seconds(window_seconds) as begins_at
    from batch.members
    where window_seconds is not null
)

select
    spans.as_of,
    spans.window_seconds,
    events.item_key,
    count(distinct events.user_key) filter (where events.occurred_at > spans.begins_at and events.bought)
        as buyers,
    count(distinct events.user_key) filter (where events.occurred_at > spans.begins_at) as users,
    count(distinct events.user_key) filter (where events.occurred_at <= spans.begins_at) as users_before
from features.histories as events
inner join spans
    on
        events.seq <= spans.last_seq
        and events.occurred_at > spans.begins_at - to_seconds(spans.window_seconds)
anti join run.hidden using (seq)
where events.liked
group by all;
