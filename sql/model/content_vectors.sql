-- One row per item with content, with a digest of that content and its unit vector.
create or replace table model.content_vectors (item_id varchar, digest varchar, vector float[]);
