-- One row per request and item its user has met, weighted for a long-term profile: later and liked is more.
create or replace table work.profile as
select
    request,
    item_key,
    liked,
    (
        if(liked, 1, 0.5) / sqrt(20 + row_number() over (partition by request order by seq desc))
    )::float as weight
from work.seen;
