-- One row per request and place that the diversity rules apply to, with the rank of the candidate put there.
with with_traits as (
    select
        ranked.request,
        ranked.ranked_rank as rank,
        trait_lists.traits,
        members.max_runs as own_max_runs,
        coalesce($diversity_places::integer, members.k) as own_places
    from batch.ranked
    inner join batch.members using (request)
    inner join moment.trait_lists using (item_key)
)

select * from stages.diversify('with_traits', own_max_runs, own_places);
