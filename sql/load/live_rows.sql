-- The rows of incoming.rows for the JSON array `$events`. One call cannot show which ids are ordinary, so an
-- id that often stands for a missing one is real only if it is among `$real_ids`.
with given as (
    select
        unnest(listed, recursive := true),  -- noqa: AL03
        generate_subscripts(listed, 1) as row_place
    from (
        select
            from_json(
                $events::varchar,
                '[{"user_id": "text", "session_id": "text", "item_id": "text", "event_type": "text",
                "rating": "text", "occurred_at": "text", "event_id": "text", "order_id": "text",
                "quantity": "text", "value": "double", "recommendation_id": "text"}]'
            ) as listed
    )
),

ids as (
    select
        *,
        list_transform(
            [nullif(user_id, $guest_id::varchar), nullif(session_id, '0'), item_id, event_id, order_id],
            lambda id: case
                when list_contains($real_ids::varchar[], id) then id
                when not incoming.may_be_no_value(id) then incoming.whole_id(id)
            end
        ) as known
    from given
)

select
    1 as file_number,
    row_place,
    known[1] as user_text,
    known[2] as session_text,
    known[3] as item_text,
    known[4] as event_id_text,
    known[5] as order_text,
    occurred_at as time_text,
    rating as rating_text,
    coalesce(event_type, $usual_type::varchar) as event_text,
    quantity as quantity_text,
    null::varchar as title_text,
    true as passes,
    value as amount,
    false as is_unit_price,
    recommendation_id as recommendation_text
from ids;
