-- One row per request and item in `history` (see history_of). An item's latest rating says if it is liked.
create or replace macro features.seen_of(history) as table
    select
        request,
        item_key,
        max(seq) as seq,
        count(*)::integer as times_seen,
        coalesce(arg_max(liked, seq) filter (where rating is not null), bool_or(liked)) as liked
    from query_table(history)
    group by request, item_key;
