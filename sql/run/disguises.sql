-- The rows of run.disguised for the ranker's lists. They show it that an item without events can be the next.
select item_key from features.items
where is_listed and md5_number_lower('disguise ' || item_id) / 2 ** 64 < $lists_disguised_share;
