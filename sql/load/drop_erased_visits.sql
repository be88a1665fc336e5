-- Drops the staged anonymous events of sessions in which only erased users signed in, up to their erasure.
delete from incoming.events as staged
using (
    with signed_in as (
        select user_id, session_id from incoming.events
        where user_id != raw.visitor_id(session_id)
        union
        select user_id, session_id from raw.events
        where user_id != raw.visitor_id(session_id)
    )

    select signed_in.session_id, max(erasures.erased_at) as erased_at
    from signed_in
    cross join meta.erasure_key
    left join meta.erasures on meta.user_hash(erasure_key.secret, signed_in.user_id) = erasures.user_hash
    group by signed_in.session_id
    having count(erasures.erased_at) = count(*)
) as erased
where staged.user_id = raw.visitor_id(erased.session_id) and staged.occurred_at <= erased.erased_at;
