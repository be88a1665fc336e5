-- The neighbours of the latest liked items, by the factorised window counts.
select * from batch.via_neighbours('model.cooccurrence_neighbours', $recall_seeds);
