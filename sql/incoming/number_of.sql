-- A finite number written with a decimal point or comma, or else null. `1,234` could be either, so is null.
create or replace macro incoming.number_of(cell) as (
    case
        when isfinite(try_cast(cell as double)) then try_cast(cell as double)
        when regexp_full_match(cell, '-?[1-9]\d{0,2},\d{3}') then null
        when regexp_full_match(cell, '-?\d+,\d+') then try_cast(replace(cell, ',', '.') as double)
        when regexp_full_match(cell, '-?\d{1,3}([, \x{a0}\x{202f}]\d{3})+\.\d+|-?\d{1,3}(,\d{3}){2,}')
            then try_cast(regexp_replace(cell, '[^\d.-]', '', 'g') as double)
        when regexp_full_match(cell, '-?\d{1,3}(([. \x{a0}\x{202f}]\d{3})+,\d+|([ \x{a0}\x{202f}]\d{3})+)')
            then try_cast(replace(regexp_replace(cell, '[^\d,-]', '', 'g'), ',', '.') as double)
    end
);
