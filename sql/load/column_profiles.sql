-- One row per column of an item or user file that has values, with what its role is inferred from.
with cells as (
    select
        name,
        cell,
        incoming.number_of(cell) as number,
        if(cell like '[%]', try_cast(cell as float[]), null) as vector
    from incoming.cells unpivot (cell for name in (columns(*)))
)

select
    name,
    count(*) as filled,
    count(distinct cell) as distinct_values,
    max(length(cell)) as longest,
    avg(length(cell) / len(string_split(cell, '|'))) as part_length,
    count(*) filter (where regexp_full_match(cell, '[-+$€£]? ?[\d.,]*\d ?[%$€£]?') or number is not null)
        as numbers,
    count(*) filter (where incoming.is_placeholder(cell)) as placeholders,
    count(*) filter (where cell like '[%]') as arrays,
    count(*) filter (where len(vector) > 1) as vectors,
    count(*) filter (where contains(cell, '|')) as piped,
    count(*) filter (where contains(cell, ';')) as with_semicolons,
    count(*) filter (where contains(cell, ',')) as with_commas,
    count(*) filter (where contains(cell, ' ')) as spaced,
    mode(len(vector)) as usual_width,
    bool_and(length(cell) = strlen(cell)) as is_ascii,
    bool_or(regexp_matches(cell, '^0\d')) as has_leading_zeros,
    bool_or(number != round(number) or abs(number) > 1e18 or (vector is not null and contains(cell, '.')))
        as has_fractions
from cells
group by name;
