-- Drops staged events that came before: by event id, or else as the same copy of a row in an earlier file.
delete from incoming.events
where position in (
        with copies as (
            select
                *,
                row_number() over (
                    partition by file_number, user_id, item_id, rating, occurred_at, event_type, is_return
                    order by position
                ) as copy_number
            from incoming.events
            where event_id is null
        )

        select position from copies
        qualify
            position
            > min(position)
                over (partition by user_id, item_id, rating, occurred_at, event_type, is_return, copy_number)
        union all
        select position from incoming.events
        where event_id is not null
        qualify position > min(position) over (partition by event_id, user_id, item_id)
    );
