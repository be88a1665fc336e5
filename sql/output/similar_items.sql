-- The `k` best of `work.matches`.
select
    row_number() over (order by matches.score desc, matches.item_key asc)::integer as rank,
    catalogue.item_id,
    catalogue.title,
    matches.score
from work.matches
inner join scope.catalogue using (item_key)
qualify rank <= $k
order by rank;
