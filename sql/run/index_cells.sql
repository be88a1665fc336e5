-- One row per item of a vector index, as the model's file `cells_of_TABLE` has it.
create or replace table run.index_cells (item_id varchar, cell bigint, checksum float);
