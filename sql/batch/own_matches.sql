-- The rows that a vector channel without a query of its own proposes: what its search found.
select request, item_key, score from batch.matches
where channel_index = $part;
