-- One row per row of `pairs`, a table with `user_id`, `item_id` and `as_of`: its columns, then features made
-- from the events strictly before that time, so that a row's own event never leaks into them.
-- Impressions are not counted.
create or replace macro features.as_of(pairs) as table
    with asked as (
        select
            struct_pack(*columns(*)) as given,
            row_number() over () as place,
            user_id::varchar as user_id,
            item_id::varchar as item_id,
            case
                when as_of is null then error('features.as_of needs a time in every row')
                -- A cast to timestamp drops an offset, and one to timestamptz assumes the local one.
                when regexp_matches(as_of::varchar, ':[\d.]+ ?[-+A-Z]')
                    then timezone('UTC', as_of::timestamptz)
                else as_of::timestamp
            end as as_of
        from query_table(pairs)
    ),

    cursors as (
        select asked.*, users.user_key, items.item_key, coalesce(clock.last_seq, 0) as last_seq
        from asked
        left join features.users using (user_id)
        left join features.items using (item_id)
        asof left join features.clock on asked.as_of > clock.occurred_at
    ),

    user_states as (
        select
            user_key,
            seq,
            occurred_at,
            count(*) over so_far as events,
            count_if(liked) over so_far as likes,
            avg(rating) over so_far as mean_rating
        from features.histories
        semi join cursors using (user_key)
        where worth != 0
        window so_far as (partition by user_key order by seq)
    ),

    item_states as (
        select
            item_key,
            seq,
            occurred_at,
            min(occurred_at) over so_far as first_at,
            count(*) over so_far as events,
            count_if(liked) over so_far as likes,
            avg(rating) over so_far as mean_rating
        from features.histories
        semi join cursors using (item_key)
        where worth != 0
        window so_far as (partition by item_key order by seq)
    ),

    pair_states as (
        select user_key, item_key, seq, occurred_at, rating, count(*) over so_far as events
        from features.histories
        semi join cursors using (user_key, item_key)
        where worth != 0
        window so_far as (partition by user_key, item_key order by seq)
    )

    select
        -- The struct's fields keep their own names.
        unnest(c.given),  -- noqa: AL03
        coalesce(u.events, 0) as user_events,
        coalesce(u.likes, 0)::bigint as user_likes,
        u.mean_rating as user_mean_rating,
        epoch(c.as_of - u.occurred_at) as user_idle_seconds,
        coalesce(i.events, 0) as item_events,
        coalesce(i.likes, 0)::bigint as item_likes,
        i.mean_rating as item_mean_rating,
        epoch(c.as_of - i.first_at) as item_age_seconds,
        epoch(c.as_of - i.occurred_at) as item_idle_seconds,
        coalesce(i.events, 0) - coalesce(i_short.events, 0) as item_events_in_last_256,
        coalesce(i.events, 0) - coalesce(i_long.events, 0) as item_events_in_last_16384,
        coalesce(p.events, 0) as pair_events,
        p.rating as pair_last_rating,
        epoch(c.as_of - p.occurred_at) as pair_idle_seconds
    from cursors as c
    asof left join user_states as u on c.user_key = u.user_key and c.last_seq >= u.seq
    asof left join item_states as i on c.item_key = i.item_key and c.last_seq >= i.seq
    asof left join item_states as i_short on c.item_key = i_short.item_key and c.last_seq - 256 >= i_short.seq
    asof left join item_states as i_long on c.item_key = i_long.item_key and c.last_seq - 16384 >= i_long.seq
    asof left join pair_states as p
        on c.user_key = p.user_key and c.item_key = p.item_key and c.last_seq >= p.seq
    order by c.place;
