-- One row per genre that gets a place in the content vectors: the 32 most common, or none at weight 0.
select genre
from (select unnest(genres) as genre from fit.contents)
where $content_genre_weight > 0
group by genre
order by count(*) desc, genre asc
limit 32;
