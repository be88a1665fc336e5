-- One row per recorded run, with the Recall@20 of its last stage if it was evaluated.
select
    runs.run_id,
    runs.model,
    runs.kind,
    date_trunc('second', runs.created_at) as created_at,
    (
        select count(*) from stages.requests
        where requests.run_id = runs.run_id
    ) as requests,
    metrics.value as recall_at_20,
    concat_ws(
        ', ',
        if((runs.protocol ->> 'last_split') = '2', 'with validation history', null),
        if((runs.protocol ->> 'all_targets') = 'true', 'all targets', null),
        'without ' || nullif(array_to_string(runs.protocol ->> '$.without[*]', ' and '), ''),
        'where ' || (runs.protocol ->> 'where')
    ) as options
from stages.runs
left join eval.metrics
    on
        runs.run_id = metrics.run_id
        and metrics.metric = 'recall@20'
        and metrics.stage = (runs.protocol ->> '$.stages[#-1]')
order by runs.run_id;
