-- Begins the removal of the users of `incoming.named_users`. It notes that they are erased as of now, or as
-- of their last event if that is later, and stores a --filter that no longer names them.
update meta.log set options = json_merge_patch(options, json_object('filter', $condition::varchar))
where (options ->> 'filter') is not null;

insert into meta.erasure_key
select $secret as secret
where not exists (select 1 from meta.erasure_key);

merge into meta.erasures
using (
    select
        meta.user_hash(erasure_key.secret, erased.user_id) as user_hash,
        greatest(timezone('UTC', current_timestamp), max(events.occurred_at)) as erased_at
    from incoming.named_users as erased
    cross join meta.erasure_key
    left join raw.events on erased.user_id = events.user_id
    group by all
) as noted on erasures.user_hash = noted.user_hash
when matched then update set erased_at = greatest(erasures.erased_at, noted.erased_at)
when not matched then insert (user_hash, erased_at) values (noted.user_hash, noted.erased_at);
