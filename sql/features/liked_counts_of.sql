-- One row per item of `events`, with how many of its events there are liked.
create or replace macro features.liked_counts_of(events) as table
    select item_key, item_id, count(*) filter (where liked)::integer as liked_count
    from query_table(events)
    group by item_key, item_id;
