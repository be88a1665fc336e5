-- One row per request and genre of its latest liked items.
select * from features.genre_weights_of('batch.latest_liked');
