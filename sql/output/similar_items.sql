-- The `k` best of `work.matches`, other than the item itself, that may be shown at the newest event's time.
select
    row_number() over (order by matches.score desc, matches.item_key asc)::integer as rank,
    permitted.item_id,
    permitted.title,
    matches.score
from work.matches
inner join scope.permitted using (item_key)
cross join features.summary
where
    permitted.item_id != $item_id
    and summary.last_at between coalesce(permitted.available_from, '-infinity')
    and coalesce(permitted.available_until, 'infinity')
qualify rank <= $k
order by rank;
