-- The distinct values of a multi-valued cell, in order. It is a JSON array, or has separators.
create or replace macro incoming.values_of(cell, mark) as (
    list_transform(
        [
            list_transform(
                coalesce(if(cell like '[%]', try_cast(cell as varchar[]), null), string_split(cell, mark)),
                lambda part: trim(part)
            )
        ],
        lambda parts: list_filter(parts, lambda part, place: part != '' and list_position(parts, part) = place)
    )[1]
);
