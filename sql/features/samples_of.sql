-- One row per liked event of `events` that follows another, with the `cap` liked items before it, in order.
create or replace macro features.samples_of(events, cap) as table
    select
        user_id,
        item_id,
        list(item_id) over earlier as history,
        user_key,
        item_key,
        list(item_key) over earlier as history_keys,
        seq
    from query_table(events)
    where liked
    window earlier as (partition by user_key order by seq rows between cap preceding and 1 preceding)
    qualify count(*) over earlier > 0;
