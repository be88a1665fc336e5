-- An id in plain digits if it is a whole number that was written as a float, such as `1.0` or `1e+05`.
create or replace macro incoming.whole_id(cell) as (
    case
        when regexp_full_match(cell, '-?(0|[1-9]\d*)(\.0+|,00?)') then regexp_extract(cell, '^-?\d+')
        when regexp_full_match(cell, '-?\d(\.\d+)?[eE]\+\d+') and try_cast(cell as double) % 1 = 0
            then coalesce(try_cast(try_cast(cell as double) as bigint)::varchar, cell)
        else cell
    end
);
