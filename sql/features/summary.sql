-- One row: the size and span of the log. `fingerprint` changes when any event, or its split, does.
create or replace table features.summary as
select
    count(*) as events,
    count(*) filter (where liked) as liked_events,
    avg((not is_first_contact)::integer) as repeat_share,
    (select count(*) from features.users) as users,
    (select count(*) from features.items) as items,
    min(occurred_at) as first_at,
    max(occurred_at) as last_at,
    hex(bit_xor(md5_number_lower(concat_ws(',', seq, user_id, item_id, rating, liked, split_order))))
        as fingerprint,
    max(worth) as top_worth,
    count(distinct worth) filter (where worth > 0) > 1 as has_funnel,
    has_funnel or coalesce(bool_or(event_type = 'purchase'), false) as is_shop
from features.events;
