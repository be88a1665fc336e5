-- One row per request and each of its latest liked items.
select * from features.latest_liked_of('batch.seen', $history_size);
