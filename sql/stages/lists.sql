-- One row per run, stage, request and item: the merged, ranked, reranked and imported lists in one relation.
create or replace view stages.lists as
select run_id, 'merged' as stage, request_id, item_id, rank from stages.merged
union all
select run_id, 'ranked' as stage, request_id, item_id, rank from stages.ranked
union all
select run_id, 'reranked' as stage, request_id, item_id, rank from stages.reranked
union all
select run_id, 'imported' as stage, request_id, item_id, rank from stages.final
where
    run_id in (
        select runs.run_id from stages.runs
        where runs.kind = 'import'
    );
