-- One row per reason for rejecting rows, with the first three of them.
select
    reason,
    count(*) as row_count,
    min_by(
        concat(
            source_name, ' row ', row_place, ': user=', left(user_id, 60), ', item=', left(item_id, 60),
            ', time=', left(occurred_at, 60), ', rating=' || left(rating, 60)
        ),
        row_place,
        3
    ) as examples
from incoming.rejected
group by reason
order by row_count desc, reason asc;
