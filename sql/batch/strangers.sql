-- The rows that follow those of `batch.final`: the given items that the warehouse lacks, in their order.
with unknown as (
    select rule_set, value as item_id, min(rule_values.rowid) as place
    from batch.rule_values
    anti join run.catalogue on rule_values.value = catalogue.item_id
    where rule_values.rule = 'given'
    group by rule_set, value
),

lengths as (
    select request, count(*) as items, min(score) as score from batch.reranked
    group by request
)

select
    request,
    members.request_id,
    members.user_id,
    (coalesce(lengths.items, 0) + row_number() over (partition by request order by unknown.place))::integer
        as rank,
    unknown.item_id,
    null::varchar as title,
    coalesce(lengths.score, 0)::float as score,
    'unknown' as sources,
    false as relaxed
from batch.members
inner join unknown using (rule_set)
left join lengths using (request)
where members.is_ranked
qualify rank <= members.k and rank > members.skipped;
