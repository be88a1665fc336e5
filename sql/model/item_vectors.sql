-- One row per item of `model.items`: the direction of its retriever vector, its length and its bias.
create or replace table model.item_vectors (item_code integer, vector float[], length float, bias float);
