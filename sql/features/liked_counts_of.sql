-- One row per item of `events`, with its number of events there, and of liked ones.
create or replace macro features.liked_counts_of(events) as table
    select
        item_key,
        item_id,
        count(*)::integer as event_count,
        count(*) filter (where liked)::integer as liked_count
    from query_table(events)
    group by item_key, item_id;
