-- One row per held-out item of one split. A user has one request, numbered by the user's key.
select user_key as request, *, is_wanted or $all_targets as is_target
from features.holdout_targets(
        $target_split, $exclude = 'none', shop := $shop, exclusion := $exclude, within_visit := $within_visit
    );
