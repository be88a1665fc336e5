-- One row per request and genre of its latest liked items.
create or replace table work.genre_weights as
select * from features.genre_weights_of('work.latest_liked');
