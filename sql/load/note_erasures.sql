-- Notes that the users of `scope.erased` are erased now. A stored event that is dated ahead is covered too.
insert into meta.erasure_key
select $secret as secret
where not exists (select 1 from meta.erasure_key);

merge into meta.erasures
using (
    select
        meta.user_hash(erasure_key.secret, erased.user_id) as user_hash,
        greatest(timezone('UTC', current_timestamp), max(events.occurred_at)) as erased_at
    from scope.erased
    cross join meta.erasure_key
    left join raw.events on erased.user_id = events.user_id
    group by all
) as noted on erasures.user_hash = noted.user_hash
when matched then update set erased_at = greatest(erasures.erased_at, noted.erased_at)
when not matched then insert (user_hash, erased_at) values (noted.user_hash, noted.erased_at);
