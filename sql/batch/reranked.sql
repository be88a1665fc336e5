-- One row per request and merged candidate: the diversified places, then the others in ranked order.
select
    ranked.*,
    row_number() over (partition by ranked.request order by picks.place nulls last, ranked.ranked_rank)
        as rank,
    coalesce(picks.relaxed, false) as relaxed,
    concat_ws(
        '+',
        case when ranked.factor > 1 then 'boost' when ranked.factor < 1 then 'bury' end,
        case when picks.by_quota then 'quota' when ranked.pinned_place is not null then 'pin' end
    ) as rules
from batch.ranked
left join batch.picks on ranked.request = picks.request and ranked.ranked_rank = picks.rank;
