-- The values of a multi-valued cell, which is a list or has separators.
create or replace macro incoming.values_of(cell, mark) as (
    incoming.distinct_parts(
        list_filter(
            list_transform(
                coalesce(incoming.elements_of(cell), string_split(cell, mark)), lambda part: trim(part)
            ),
            lambda part: not incoming.is_null_word(part)
        )
    )
);
