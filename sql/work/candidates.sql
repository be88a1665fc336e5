-- One row per (request, item) pair to score: the merged candidates, and any probes that they lack.
-- `candidate` numbers the rows from 0. A probe has no `rank`, and never enters a list.
create or replace table work.candidates as
with pairs as (
    select request, item_key, rank, source_bits from work.merged
    union all
    select distinct request, item_key, null as rank, 0 as source_bits
    from scope.probes
    semi join work.batch using (request)
    anti join work.merged using (request, item_key)
)

select
    (row_number() over (order by pairs.request, pairs.rank, pairs.item_key) - 1)::integer as candidate,
    pairs.*,
    coalesce(batch.user_key, 0) as user_key,
    batch.as_of,
    batch.last_seq,
    batch.last_vote,
    catalogue.item_code,
    catalogue.first_seq,
    catalogue.first_vote,
    catalogue.first_at,
    catalogue.event_count,
    catalogue.liked_count
from pairs
inner join scope.catalogue using (item_key)
inner join work.batch using (request)
order by candidate;
