-- Drops the staged events that repeat an earlier one, as happens when exports overlap. Events with an id are
-- compared by it. Without one, a file's second copy of a row repeats only an earlier file's second copy.
-- An order or a quantity tells alike rows apart only if all of them give one.
delete from incoming.events
where position in (
        with acts as (
            select
                position,
                file_number,
                row(
                    user_id, item_id, rating, occurred_at, event_type, is_return,
                    case when count(order_id) over alike = count(*) over alike then order_id end,
                    case when count(quantity) over alike = count(*) over alike then quantity end
                ) as act
            from incoming.events
            where event_id is null
            window alike as (partition by user_id, item_id, rating, occurred_at, event_type, is_return)
        ),

        copies as (
            select *, row_number() over (partition by file_number, act order by position) as copy_number
            from acts
        )

        select position from copies
        qualify position > min(position) over (partition by act, copy_number)
        union all
        select position from incoming.events
        where event_id is not null
        qualify position > min(position) over (partition by event_id, user_id, item_id)
    );
