-- One row per item of `model.items`, with its vector in the taste channel.
create or replace table model.taste_vectors (item_code integer, vector float[]);
