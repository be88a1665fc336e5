-- One row per held-out event of one split. A user has one request, numbered by the user's key.
select user_key as request, *, liked or $all_targets as is_target
from features.holdout_targets($target_split, $repeats);
