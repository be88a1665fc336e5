-- One row per event, with its split. `seq` is its place in the whole log by time, then input position.
-- `split_order` is the period it falls in: 1 train, 2 validation, 3 test, 4 cold_start. `split` names that
-- period, but is `repeat` when the user first met the item in an earlier one, so no pair is in two splits.
-- An event of worth 0 is in the split `impression`, with the order 5, which no request sees.
create or replace table features.events as
with ordered as (
    select
        users.user_key,
        items.item_key,
        events.rating,
        events.liked,
        events.low,
        events.occurred_at,
        events.event_type,
        events.order_id,
        events.session_id,
        events.quantity,
        events.value,
        events.worth,
        row_number() over (order by events.occurred_at, events.position)::integer as seq
    from raw.judged_events as events
    inner join features.users using (user_id)
    inner join features.items using (item_id)
),

contacts as (
    select
        *,
        min(case when worth != 0 then seq end) over (partition by user_key, item_key) as first_contact_seq
    from ordered
),

-- The first place of each period. Leave-last-out starts them at a user's last two new items.
user_periods as (
    select user_key, max(seq, 3) as latest
    from contacts
    where seq = first_contact_seq and (select log.split = 'leave-last-out' from meta.log)
    group by user_key
),

by_time as (
    select user_key, seq, occurred_at from contacts
    where worth != 0 and (select log.split = 'time' from meta.log)
),

time_cuts as (
    select [min(occurred_at), max(occurred_at)] as instants
    from (
        select * from features.cut_of('by_time', 0.8)
        union all
        select * from features.cut_of('by_time', 0.9)
    )
),

time_periods as (
    select
        count(*) filter (where events.occurred_at <= time_cuts.instants[1]) + 1 as validation_from,
        count(*) filter (where events.occurred_at <= time_cuts.instants[2]) + 1 as test_from
    from raw.events
    cross join time_cuts
),

periods as (
    select
        contacts.*,
        coalesce(user_periods.latest[2], time_periods.validation_from) as validation_seq,
        coalesce(user_periods.latest[1], time_periods.test_from) as test_seq,
        case
            when contacts.worth = 0 then 5
            when len(user_periods.latest) < 3 then 4
            else 1 + (seq >= validation_seq)::integer + (seq >= test_seq)::integer
        end::tinyint as split_order,
        split_order < 4
        and first_contact_seq < [0, validation_seq, test_seq][split_order] as met_earlier
    from contacts
    left join user_periods using (user_key)
    cross join time_periods
)

select
    users.user_id,
    items.item_id,
    periods.rating,
    periods.occurred_at,
    if(
        periods.met_earlier,
        'repeat',
        ['train', 'validation', 'test', 'cold_start', 'impression'][periods.split_order]
    ) as split,
    periods.liked,
    periods.low,
    coalesce(periods.seq = periods.first_contact_seq, false) as is_first_contact,
    periods.user_key,
    periods.item_key,
    periods.seq,
    periods.split_order,
    periods.event_type,
    periods.order_id,
    periods.session_id,
    periods.quantity,
    periods.value,
    periods.worth,
    periods.liked and periods.worth = (
        select max(ordered.worth) from ordered
        where ordered.liked
    ) as bought
from periods
inner join features.users using (user_key)
inner join features.items using (item_key)
order by periods.user_key, periods.seq;
