-- One row per event, with its split. `seq` is its place in the whole log by time, then input position.
-- `split_order` is the period it falls in: 1 train, 2 validation, 3 test, 4 cold_start. `split` names that
-- period, but is `repeat` when the user first met the item in an earlier one, so no pair is in two splits.
-- An event of worth 0 is in the split `impression`, with the order 5, which no request sees.
create or replace view features.events as
with periods as (
    select
        histories.*,
        cuts.user_id,
        case
            when histories.worth = 0 then 5
            when cuts.is_cold_start then 4
            else 1 + (seq >= cuts.validation_seq)::integer + (seq >= cuts.test_seq)::integer
        end::tinyint as split_order,
        case split_order when 2 then cuts.validation_seq when 3 then cuts.test_seq else 0 end as period_seq
    from features.histories
    inner join features.cuts using (user_key)
)

select
    periods.user_id,
    items.item_id,
    periods.rating,
    periods.occurred_at,
    case
        when periods.first_contact_seq < periods.period_seq then 'repeat'
        else ['train', 'validation', 'test', 'cold_start', 'impression'][periods.split_order]
    end as split,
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
    periods.bought
from periods
inner join features.items using (item_key);
