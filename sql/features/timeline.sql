-- One row per event in the order of the whole log, with the three different items its user met just before.
-- Counts that users share are made of votes, so that no user can outweigh the others. `votes` counts those
-- so far. While other users send 16,384 events, a user has one vote for an item, one against it and
-- one purchase. While they send 256, a user has 32 votes in all. An impression counts for none of this.
create or replace table features.timeline as
with paths as (
    select
        seq,
        user_key,
        item_key,
        liked,
        bought,
        split_order,
        occurred_at,
        worth = 0 as is_impression,
        seq - count_if(is_impression) over (order by seq rows unbounded preceding)::integer
        - row_number() over own as others_before,
        lag(met_key, 1) over own as previous_key_1,
        lag(met_key, 2) over own as second_last_key,
        lag(met_key, 3) over own as third_last_key
    from (select *, case when worth != 0 then item_key end as met_key from features.events)
    window own as (partition by user_key, worth = 0 order by seq)
),

reactions as (
    select
        *,
        not is_impression and seq = min(seq) over (
            partition by user_key, item_key, liked, bought, is_impression, others_before // 16384
        ) as is_fresh
    from paths
),

voted as (
    select
        *,
        is_fresh
        and row_number() over (partition by user_key, others_before // 256, is_fresh order by seq) <= 32
            as is_vote
    from reactions
)

select
    seq,
    item_key,
    liked,
    bought,
    split_order,
    occurred_at,
    previous_key_1,
    nullif(second_last_key, previous_key_1) as previous_key_2,
    nullif(nullif(third_last_key, second_last_key), previous_key_1) as previous_key_3,
    is_vote,
    sum(is_vote::integer) over (order by seq rows unbounded preceding)::integer as votes
from voted
order by seq;
