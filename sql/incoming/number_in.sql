-- A number of a column whose decimal mark is known, which settles `1.200` and `1,200`.
create or replace macro incoming.number_in(cell, mark) as (
    case
        when
            not regexp_full_match(cell, '[-+]?[1-9]\d{0,2}([.,]\d{3}|(\.\d{3})+)')
            then incoming.number_of(cell)
        when mark = ',' or cell like '%.%.%' then try_cast(translate(cell, ',.', '.') as double)
        else try_cast(replace(cell, ',', '') as double)
    end
);
