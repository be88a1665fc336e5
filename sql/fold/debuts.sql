-- Notes the items whose first event is one of those from `$first_seq` on.
insert into features.debuts
with firsts as (
    select item_key, min(seq) as first_seq, min(occurred_at) as first_at, min(votes) as first_vote
    from features.timeline
    where seq >= $first_seq and not is_impression
    group by item_key
),

known as (select item_key from features.debuts semi join firsts using (item_key))

select * from firsts
anti join known using (item_key)
order by item_key;
