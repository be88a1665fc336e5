-- One row per request and candidate of a run recorded with --keep-features.
-- stages.ranking_features names them.
create table if not exists stages.features (
    run_id integer not null,
    request_id varchar not null,
    user_id varchar not null,
    item_id varchar not null,
    feature_values float[] not null
);
