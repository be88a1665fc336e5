-- Adds the events from `$first_seq` on to the timeline. Whether one is a vote depends on its user's history.
insert into features.timeline
with own as (
    select *, worth = 0 as is_impression, case when worth != 0 then item_key end as met_key
    from features.histories
    semi join (
        select distinct tail.user_key from features.histories as tail
        where tail.seq >= $first_seq
    ) using (user_key)
),

paths as (
    select
        seq,
        user_key,
        item_key,
        liked,
        bought,
        occurred_at,
        is_impression,
        others_before,
        lag(met_key, 1) over in_order as previous_key_1,
        lag(met_key, 2) over in_order as second_last_key,
        lag(met_key, 3) over in_order as third_last_key,
        not is_impression and seq = min(seq) over (
            partition by user_key, item_key, liked, bought, is_impression, others_before // 16384
        ) as is_fresh
    from own
    window in_order as (partition by user_key, is_impression order by seq)
),

voted as (
    select
        *,
        is_fresh
        and row_number() over (partition by user_key, others_before // 256, is_fresh order by seq) <= 32
            as is_vote
    from paths
    qualify seq >= $first_seq
)

select
    seq,
    item_key,
    liked,
    bought,
    is_impression,
    occurred_at,
    previous_key_1,
    nullif(second_last_key, previous_key_1) as previous_key_2,
    nullif(nullif(third_last_key, second_last_key), previous_key_1) as previous_key_3,
    is_vote,
    (
        select coalesce(max(earlier.votes), 0) from features.timeline as earlier
        where earlier.seq = $first_seq - 1
    ) + sum(is_vote::integer) over (order by seq rows unbounded preceding) as votes
from voted
order by seq;
