-- The neighbours of the latest liked items, by retriever vector.
select * from batch.via_neighbours('model.neighbours', $recall_seeds);
