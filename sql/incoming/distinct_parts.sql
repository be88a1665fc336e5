-- A list of text without its empty and repeated values, in order.
create or replace macro incoming.distinct_parts(parts) as (
    list_select(
        parts,
        list_filter(
            generate_series(1, len(parts)),
            lambda place: parts[place] != '' and list_position(parts, parts[place]) = place
        )
    )
);
