-- One row per request and merged candidate: the diversified places, then the others in ranked order.
-- One of those others moves down a place for each pick that overtook it, so nothing is sorted again.
with walks as (
    select request, list(rank) as ranks, max(rank) as deepest from batch.picks
    group by request
)

select
    ranked.*,
    case
        when picks.place is not null then picks.place
        when ranked.ranked_rank < walks.deepest
            then ranked.ranked_rank + len(list_filter(walks.ranks, lambda pick: pick > ranked.ranked_rank))
        else ranked.ranked_rank
    end as rank,
    coalesce(picks.relaxed, false) as relaxed,
    concat_ws(
        '+',
        case when ranked.factor > 1 then 'boost' when ranked.factor < 1 then 'bury' end,
        case when picks.by_quota then 'quota' when ranked.pinned_place is not null then 'pin' end
    ) as rules
from batch.ranked
left join walks using (request)
left join batch.picks on ranked.request = picks.request and ranked.ranked_rank = picks.rank;
