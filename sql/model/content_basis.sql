-- The mean of the items' raw content vectors, and then one row per principal direction.
create or replace table model.content_basis (vector float[]);
