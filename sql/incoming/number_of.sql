-- A finite number written with a decimal point or comma, or else null. `1,234` could be either, so is null.
create or replace macro incoming.number_of(cell) as (
    case
        when isfinite(try_cast(cell as double)) then try_cast(cell as double)
        when regexp_full_match(cell, '-?[1-9]\d{0,2},\d{3}') then null
        when regexp_full_match(cell, '-?\d+,\d+') then try_cast(replace(cell, ',', '.') as double)
    end
);
