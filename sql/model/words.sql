-- One row per word of the items' text, with its inverse document frequency and its vector.
create or replace table model.words (word varchar, weight float, vector float[]);
