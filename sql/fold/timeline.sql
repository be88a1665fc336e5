-- Adds the events from `$first_seq` on to the timeline. Of a user's earlier events, only the last three bear
-- on them, and those of the same stretch of 16,384.
create or replace temporary table earlier_events as
with arrived as (
    select user_key, min(others_before) filter (where worth != 0) // 16384 as stretch
    from features.histories
    where seq >= $first_seq
    group by user_key
),

reaches as (
    select
        user_key,
        least(
            list_min(max(earlier_events.seq, 3)),
            min(earlier_events.seq) filter (where earlier_events.others_before // 16384 >= arrived.stretch)
        ) as from_seq
    from earlier_events
    inner join arrived using (user_key)
    group by user_key
)

select earlier_events.* from earlier_events
inner join reaches using (user_key)
where earlier_events.seq >= reaches.from_seq;

insert into features.timeline
with tail as (
    select user_key, item_key, seq, liked, bought, others_before, occurred_at, worth from features.histories
    where seq >= $first_seq
    limit $few_events  -- noqa: AM09
),

own as (
    select *, false as is_impression, item_key as met_key from earlier_events
    union all by name
    select * exclude (worth), worth = 0 as is_impression, case when worth != 0 then item_key end as met_key
    from tail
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

drop table placed_users;
drop table earlier_events;
