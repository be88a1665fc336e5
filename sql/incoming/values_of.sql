-- The values of a multi-valued cell, which is a JSON array or has separators.
create or replace macro incoming.values_of(cell, mark) as (
    incoming.distinct_parts(
        list_transform(
            coalesce(if(cell like '[%]', try_cast(cell as varchar[]), null), string_split(cell, mark)),
            lambda part: trim(part)
        )
    )
);
