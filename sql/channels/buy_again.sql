-- The user's own liked items, the most often met first, and then the latest.
select
    request,
    item_key,
    times_seen + 1 / (1 + row_number() over (partition by request order by seq desc)) as score
from batch.seen
where liked;
