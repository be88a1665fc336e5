-- One row per request and each of its `cap` latest liked items in `seen` (see seen_of). Recency 1 is last.
create or replace macro features.latest_liked_of(seen, cap) as table
    select
        request,
        item_key,
        row_number() over (partition by request order by seq desc) as recency
    from query_table(seen)
    where liked
    qualify recency <= cap;
