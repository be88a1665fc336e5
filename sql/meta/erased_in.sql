-- One row per erased user that the `user_id` of the table `named` names, with the time of the erasure.
create or replace macro meta.erased_in(named) as table
    select ids.user_id, erasures.erased_at
    from (select distinct user_id from query_table(named)) as ids
    cross join meta.erasure_key
    inner join meta.erasures on meta.user_hash(erasure_key.secret, ids.user_id) = erasures.user_hash;
