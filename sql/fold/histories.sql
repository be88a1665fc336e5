-- Places the new events, and the stored ones after `$first_at`, in their users' histories. Those users'
-- earlier events are read once, and fold/timeline.sql uses them too.
create or replace temporary table placed_users as
select user_key, user_id from features.users
semi join (
    select distinct user_id from raw.events
    where occurred_at >= $first_at
) using (user_id);

create or replace temporary table earlier_events as
select user_key, item_key, seq, liked, bought, others_before from features.histories
semi join placed_users using (user_key)
where worth != 0;

insert into features.histories by name
with items as (
    select item_key, item_id from features.items
    semi join (
        select distinct item_id from raw.events
        where occurred_at >= $first_at
    ) using (item_id)
),

pairs as (
    select user_key, item_key, min(seq) as first_seq, count(*) as contacts
    from earlier_events
    group by user_key, item_key
),

earlier as (
    select user_key, sum(contacts) as own_contacts from pairs
    group by user_key
),

tail as (
    select
        placed_users.user_key,
        items.item_key,
        events.* exclude (position, user_id, item_id, recommendation_id),
        ($first_seq - 1 + row_number() over so_far)::integer as seq,
        ($contacts + sum((events.worth != 0)::integer) over so_far)::integer as contacts
    from raw.judged_events as events
    inner join placed_users using (user_id)
    inner join items using (item_id)
    where
        events.occurred_at >= $first_at
        and (events.occurred_at > $first_at or events.position > $last_position)
    window so_far as (order by events.occurred_at, events.position rows unbounded preceding)
    -- It cuts nothing. Without it, DuckDB sets each window up for the whole log's rows.
    limit $few_events  -- noqa: AM09
)

select
    tail.* exclude (contacts),
    tail.liked and tail.worth = $top_worth::float as bought,
    case
        when tail.worth != 0 then coalesce(
                pairs.first_seq,
                min(case when tail.worth != 0 then tail.seq end) over (partition by user_key, item_key)
            )
    end as first_contact_seq,
    tail.contacts - coalesce(earlier.own_contacts, 0) - sum((tail.worth != 0)::integer)
        over (partition by user_key order by tail.seq rows unbounded preceding) as others_before
from pairs
right join tail using (user_key, item_key)  -- noqa: CV08
left join earlier using (user_key)
order by user_key, tail.seq;
