-- One row per request, candidate and ranking feature of a run recorded with --keep-features.
create or replace macro stages.ranking_features(run) as table
    select
        kept.request_id,
        kept.user_id,
        kept.item_id,
        unnest(runs.protocol ->> '$.features[*]') as feature,
        unnest(kept.feature_values) as value
    from stages.features as kept
    inner join stages.runs using (run_id)
    where run_id = run;
