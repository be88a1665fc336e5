-- One row per event that a request of a split (2 validation, 3 test) is judged on, with its time and cursor.
-- Leave-last-out asks at each user's held-out event. A time split asks just before one basket a user, drawn
-- evenly from those with something liked, and counts items met before only when `repeats` is true.
create or replace macro features.basket_targets(target_split, repeats) as table
    with held_out as (
        select events.*, log.split = 'time' as by_time
        from features.events
        cross join meta.log
        where events.split_order = target_split and (events.is_first_contact or (repeats and by_time))
    ),

    baskets as (
        select user_key, occurred_at
        from held_out
        group by user_key, user_id, occurred_at
        qualify
            row_number() over (
                partition by user_key order by bool_or(liked) desc, md5(concat(user_id, '@', occurred_at)) asc
            ) = 1
    )

    select
        held_out.user_id,
        held_out.user_key,
        case
            when held_out.by_time then held_out.occurred_at - interval 1 microsecond
            else held_out.occurred_at
        end as as_of,
        case when held_out.by_time then coalesce(clock.last_seq, 0) else held_out.seq - 1 end as last_seq,
        held_out.item_id,
        held_out.item_key,
        held_out.liked,
        held_out.low
    from held_out
    semi join baskets using (user_key, occurred_at)
    asof left join features.clock on held_out.occurred_at > clock.occurred_at
    qualify
        row_number() over (partition by held_out.user_key, held_out.item_key order by held_out.seq desc) = 1;
