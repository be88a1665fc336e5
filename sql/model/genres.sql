-- One row per genre, with the likes of the catalogue's items in it.
select item_genres.genre, sum(known.liked_count)::bigint as liked_count
from model.items as known
inner join features.items using (item_id)
inner join features.item_genres using (item_key)
group by item_genres.genre
having sum(known.liked_count) > 0
order by item_genres.genre;
