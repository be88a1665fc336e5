-- One row per erased user whom the requests in the Parquet `$files` name. One who has come back is left out.
with ids as (
    select distinct unnest([user_id, meta.named_in(request_id)]) as user_id
    from read_parquet($files, hive_partitioning = false)
)

select ids.user_id
from ids
anti join features.users using (user_id)
cross join meta.erasure_key
semi join meta.erasures on meta.user_hash(erasure_key.secret, ids.user_id) = erasures.user_hash;
