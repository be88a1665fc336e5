-- The neighbours of the latest liked items, by the users who liked them.
select * from batch.via_neighbours('model.set_neighbours', $recall_seeds);
