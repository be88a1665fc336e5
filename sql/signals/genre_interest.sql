-- One row per candidate that shares a genre with the latest liked items: the sum of those genres' weights.
select candidates.candidate, features.exact_sum(weights.weight) as genre_interest
from batch.candidates
inner join features.item_genres using (item_key)
inner join batch.genre_weights as weights using (request, genre)
group by candidates.candidate;
