-- One row per pool and item that may be shown to some request of the batch, with the time in which it may.
-- An item that only the log mentions exists from its first event on.
with spans as (
    select
        pool,
        item_key,
        item_order,
        item_code,
        liked_count,
        coalesce(available_from, if(is_listed, null, first_at)) as dated_at,
        coalesce(available_from, '-infinity') as from_time,
        coalesce(available_until, 'infinity') as until_time,
        if(is_listed, 0, first_seq) as from_seq
    from moment.permitted
)

select *, from_time <= $first_time and until_time >= $last_time and from_seq <= $min_debut as throughout
from spans
where from_time <= $last_time and until_time >= $first_time and from_seq <= $max_debut;
