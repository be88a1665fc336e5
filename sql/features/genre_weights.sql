-- One row per user and genre: the genre's weight in the user's 10 latest liked items of the train split.
create or replace view features.genre_weights as
with train_history as (
    select user_key as request, item_key, seq, rating, liked from features.train_events
),

train_seen as (select * from features.seen_of('train_history')),

train_liked as (select * from features.latest_liked_of('train_seen', 10))

select users.user_id, weights.genre, weights.weight
from features.genre_weights_of('train_liked') as weights
inner join features.users on weights.request = users.user_key;
