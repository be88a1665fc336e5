-- Adds the events from `$first_seq` on to the totals or, with a `$sign` of -1, takes them out again.
with tail as (
    select
        count(*) as events,
        count(*) filter (where liked) as liked_events,
        count(first_contact_seq) as contacts,
        count(*) filter (where seq = first_contact_seq) as first_contacts,
        count(rating) as ratings,
        count(*) filter (where occurred_at >= '1980-01-01') as real_dates,
        min(occurred_at) as first_at,
        max(occurred_at) as last_at,
        bit_xor(
            md5_number_lower(concat_ws(',', seq, user_id, item_id, occurred_at, rating, liked, worth = 0))
        ) as digest
    from features.users
    inner join (
        select * from features.items
        inner join features.histories using (item_key)
        where histories.seq >= $first_seq
    ) using (user_key)
)

update features.totals set
    events = totals.events + $sign * tail.events,
    liked_events = totals.liked_events + $sign * tail.liked_events,
    contacts = totals.contacts + $sign * tail.contacts,
    first_contacts = totals.first_contacts + $sign * tail.first_contacts,
    ratings = totals.ratings + $sign * tail.ratings,
    real_dates = totals.real_dates + $sign * tail.real_dates,
    first_at = least(totals.first_at, tail.first_at),
    last_at = greatest(totals.last_at, tail.last_at),
    top_worth = $top_worth,
    digest = xor(totals.digest, tail.digest),
    last_position = $new_position,
    sorted_events = if($first_seq = 1, tail.events, totals.sorted_events)
from tail;
