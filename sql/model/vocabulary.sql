-- One row per value of the fields that the YouTube DNN embeds.
create or replace table model.vocabulary (entity varchar, field varchar, field_value varchar, code integer);
