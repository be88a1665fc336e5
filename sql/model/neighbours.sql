-- One row per item and each of its nearest by retriever vector.
create or replace table model.neighbours (item_code integer, neighbour_code integer, score float);
