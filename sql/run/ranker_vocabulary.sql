-- One row per value of the ranker's categorical fields. It is a file of the model's ranker.
create or replace table run.ranker_vocabulary (
    entity varchar, field varchar, field_value varchar, code integer
);
