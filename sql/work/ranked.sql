-- One row per request and candidate, by the ranker's score.
create or replace table work.ranked as
select
    candidates.request,
    candidates.item_key,
    candidates.source_bits,
    scores.score,
    row_number() over (partition by candidates.request order by scores.score desc, candidates.item_key asc)
        as rank
from work.candidates
inner join work.scores using (candidate)
where candidates.rank is not null;
