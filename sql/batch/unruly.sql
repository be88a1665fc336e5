-- One row per request whose ranked order may not stand: it has a quota or a pin, or a run that is too long.
with traits as (
    select
        ranked.request,
        ranked.ranked_rank as rank,
        unnest(trait_lists.traits) as trait,
        unnest(members.max_runs) as max_run
    from batch.ranked
    inner join batch.members using (request)
    inner join moment.trait_lists using (item_key)
    where ranked.ranked_rank <= coalesce($diversity_places::integer, members.k)
)

select request from traits
where trait is not null
qualify rank - lag(rank, max_run) over (partition by request, trait order by rank) = max_run
union all
select request from batch.members
semi join batch.preferences using (rule_set);
