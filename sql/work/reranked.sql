-- One row per request and candidate: the diversified places, then the other candidates in ranked order.
create or replace table work.reranked as
with with_traits as (
    select ranked.request, ranked.rank, trait_lists.traits
    from work.ranked
    inner join scope.trait_lists using (item_key)
)

select
    ranked.request,
    ranked.item_key,
    ranked.source_bits,
    ranked.score,
    row_number() over (partition by ranked.request order by picks.place nulls last, ranked.rank) as rank,
    coalesce(picks.relaxed, false) as relaxed
from work.ranked
left join stages.diversify('with_traits', $diversity_max_runs::integer[], $diversity_places) as picks
    using (request, rank);
