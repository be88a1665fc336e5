-- One row per user, with the last place in the log of the splits that the model may learn from.
select
    user_key,
    user_id,
    case
        when $learned_split >= 4 then 2147483647
        when is_cold_start then 0
        else [validation_seq - 1, test_seq - 1, 2147483647][$learned_split]
    end as learned_seq
from features.cuts;
