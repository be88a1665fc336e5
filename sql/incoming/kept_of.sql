-- One row per valid row of `judged` (see incoming.judged), as an event. Its position is by file, then by row.
create or replace macro incoming.kept_of(judged) as table
    select
        row_number() over (order by file_number, row_place) as position,
        file_number,
        user_text as user_id,
        item_text as item_id,
        rating,
        occurred_at,
        event_type,
        case when not incoming.may_be_no_value(event_id_text) then event_id_text end as event_id,
        coalesce(quantity <= 0, false) as is_return,
        case when not incoming.may_be_no_value(order_text) then order_text end as order_id,
        quantity,
        session_text as session_id,
        amount * if(is_unit_price, coalesce(quantity, 1), 1) as value,
        recommendation_text as recommendation_id
    from query_table(judged)
    where outcome = 'kept';
