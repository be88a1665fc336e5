-- One row per request and item that it has met. In a long-term profile, later and liked items weigh more.
select
    *,
    (
        if(liked, 1, 0.5) / sqrt(20 + row_number() over (partition by request order by seq desc))
    )::float as weight
from features.seen_of('batch.history');
