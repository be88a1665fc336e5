-- One row per event of the table `our_table` that `their_table` has too, with its `position`.
-- Copies count: the third of three identical rows is matched only if the other table has three as well.
-- An order or a quantity tells events apart where both sides give one. So do an event's id and type, if
-- `by_kind` is true.
create or replace macro incoming.matched_events(our_table, their_table, by_kind) as table
    with both_sides as (
        select ours.*, true as is_ours
        from query_table(our_table) as ours
        semi join query_table(their_table) using (user_id, item_id)
        union all by name
        select theirs.*, false as is_ours
        from query_table(their_table) as theirs
        semi join query_table(our_table) using (user_id, item_id)
    ),

    -- Sort keys stand for several columns each, because they group and join much faster than structs do.
    candidates as (
        select
            position,
            is_ours,
            order_id,
            quantity,
            by_kind and event_id is not null as has_id,
            create_sort_key(
                user_id, 'asc nulls last', item_id, 'asc nulls last', occurred_at, 'asc nulls last',
                rating, 'asc nulls last', case when by_kind then event_type end, 'asc nulls last',
                by_kind and is_return, 'asc nulls last'
            ) as act,
            case
                when has_id then create_sort_key([user_id, item_id, event_id], 'asc nulls last')
                else act || create_sort_key(order_id, 'asc nulls last', quantity, 'asc nulls last')
            end as event_key
        from both_sides
    ),

    uneven as (
        select has_id, event_key, least(count_if(is_ours), count_if(not is_ours)) as pairs
        from candidates
        group by all
        having count_if(is_ours) != count_if(not is_ours)
    ),

    unpaired as (
        select candidates.*
        from candidates
        inner join uneven using (has_id, event_key)
        qualify
            row_number() over (
                partition by candidates.is_ours, candidates.has_id, candidates.event_key
                order by candidates.position
            ) > uneven.pairs
    ),

    spare as (
        select act, order_id, quantity, has_id, count(*) as copies
        from unpaired
        where not is_ours
        group by all
    ),

    -- An event without an exact partner can still match one that lacks the id, the order or the quantity.
    allowances as (
        select unpaired.position, unpaired.act, sum(spare.copies) as copies
        from unpaired
        inner join spare using (act)
        where
            unpaired.is_ours
            and not (unpaired.has_id and spare.has_id)
            and coalesce(unpaired.order_id = spare.order_id, true)
            and coalesce(unpaired.quantity = spare.quantity, true)
        group by all
    )

    select position from candidates
    where is_ours and position not in (
            select unpaired.position from unpaired
            where unpaired.is_ours
        )
    union all
    select position from allowances
    qualify row_number() over (partition by act order by copies, position) <= copies;
