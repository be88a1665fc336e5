-- One row per item of `events`, with the number of users who met it there, and of those who liked it.
create or replace macro features.liked_counts_of(events) as table
    with pairs as (
        select item_key, item_id, user_key, bool_or(liked) as liked
        from query_table(events)
        group by item_key, item_id, user_key
    )

    select
        item_key,
        item_id,
        count(*)::integer as event_count,
        count(*) filter (where liked)::integer as liked_count
    from pairs
    group by item_key, item_id;
