-- One row per erased user that a run's requests, in `recsys_requests`, name. One who has come back is not.
with ids as (
    select user_id from recsys_requests
    union
    select meta.named_in(request_id) as user_id from recsys_requests
)

select ids.user_id
from ids
anti join features.users using (user_id)
cross join meta.erasure_key
semi join meta.erasures on meta.user_hash(erasure_key.secret, ids.user_id) = erasures.user_hash;
