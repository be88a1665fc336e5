-- One row per column of an item or user file that has values, with what its role is inferred from.
with cells as (
    select
        name,
        cell,
        incoming.number_of(cell) as number,
        incoming.decimal_mark_of(cell) as decimal_mark,
        incoming.elements_of(cell) is not null as is_array,
        if(is_array, try_cast(translate(cell, '{}', '[]') as float[]), null) as vector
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
    count(*) filter (where is_array) as arrays,
    count(*) filter (where len(vector) > 1) as vectors,
    count(*) filter (where contains(cell, '|')) as piped,
    count(*) filter (where contains(cell, ';')) as with_semicolons,
    count(*) filter (where contains(cell, ',')) as with_commas,
    count(*) filter (where contains(cell, ' ')) as spaced,
    list(distinct decimal_mark) filter (where decimal_mark is not null) as decimal_marks,
    bool_or(decimal_mark = '?' and cell like '%0') as has_padded_decimals,
    bool_or(regexp_full_match(cell, '-?[1-9]\d{0,2}')) as has_integers,
    bool_or(regexp_full_match(cell, '[A-Z]{2,5}') and cell != 'NA') as has_codes,
    mode(len(vector)) as usual_width,
    bool_and(length(cell) = strlen(cell)) as is_ascii,
    bool_or(regexp_matches(cell, '^0\d')) as has_leading_zeros,
    bool_or(vector is not null and contains(cell, '.')) as has_fractions
from cells
group by name;
