-- One row per request and event of its user that it can see.
-- `requests` names a table with `request`, `user_key`, `last_seq` and `last_split`.
create or replace macro features.history_of(requests) as table
    select
        asked.request,
        asked.last_seq,
        events.item_key,
        events.seq,
        events.occurred_at,
        events.rating,
        events.liked,
        events.worth,
        events.value
    from query_table(requests) as asked
    inner join features.events using (user_key)
    where features.visible(events.seq, events.split_order, asked.last_seq, asked.last_split);
