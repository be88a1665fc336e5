-- One row per request and place that the diversity rules, quotas and pins apply to, with the rank of the
-- candidate put there. How far into the tail a place may reach depends on that place alone, and not on `k`.
with wishes as (
    select
        rule_set,
        list(share order by number) filter (where share is not null) as shares,
        count(share) + count(place) > 0 as moves_items
    from batch.preferences
    group by rule_set
),

with_traits as (
    select
        ranked.request,
        ranked.ranked_rank as rank,
        coalesce(trait_lists.traits, []) as traits,
        members.max_runs as own_max_runs,
        if(wishes.moves_items, members.k, coalesce($diversity_places::integer, members.k)) as own_places,
        if(ranked.is_tail, greatest(ranked.ranked_rank - $reach, $short_list + 1), 0) as own_opening,
        ranked.pinned_place,
        ranked.quota_numbers,
        wishes.shares as own_shares
    from batch.ranked
    semi join batch.unruly using (request)
    inner join batch.members using (request)
    left join wishes using (rule_set)
    left join moment.trait_lists using (item_key)
)

select *
from stages.diversify(
        'with_traits', own_max_runs, own_places,
        opens_at := own_opening, pin := pinned_place, quotas := quota_numbers, shares := own_shares
    );
