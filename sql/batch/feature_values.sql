-- One row per candidate, with the values of its ranking features.
create or replace table batch.feature_values (candidate integer, feature_values float[]);
