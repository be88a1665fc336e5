-- One row per request and event of its user up to its cursor, other than an impression.
-- `requests` names a table with `request`, `user_key` and `last_seq`.
create or replace macro features.history_of(requests) as table
    select
        asked.request,
        events.item_key,
        events.seq,
        events.occurred_at,
        events.rating,
        events.liked,
        events.worth,
        events.value
    from query_table(requests) as asked
    inner join features.histories as events using (user_key)
    where events.seq <= asked.last_seq and events.worth != 0;
