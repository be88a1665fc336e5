-- The decimal mark that a number proves its writer to use, `?` if it reads both ways, or else null.
create or replace macro incoming.decimal_mark_of(cell) as (
    case
        when regexp_full_match(cell, '[-+]?[1-9]\d{0,2}[.,]\d{3}') then '?'
        when regexp_full_match(cell, '[-+]?\d{1,3}(\.\d{3}){2,}') then ','
        when regexp_full_match(cell, '[-+]?\d{1,3}(,\d{3}){2,}') then '.'
        when incoming.number_of(cell) is not null then nullif(regexp_extract(cell, '([.,])[^.,]*$', 1), '')
    end
);
