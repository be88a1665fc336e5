-- One row per item and each of its nearest in the factorised window counts.
create or replace table model.cooccurrence_neighbours (
    item_code integer, neighbour_code integer, score float
);
