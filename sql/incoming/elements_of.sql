-- The elements of a list as JSON, PostgreSQL, Python, NumPy, R or DuckDB writes it, or null for other text.
create or replace macro incoming.elements_of(cell) as (
    case
        when not regexp_matches(cell, '(?s)^(\[.*\]|\{.*\}|c?\(["''].*["''],?\))$') then null
        when cell like '[%' and json_valid(cell) then json_extract_string(cell, '$[*]')
        -- An object or a GUID is in braces too.
        when regexp_matches(cell, '^\{(\s*("[^"]*"|''[^'']*'')\s*:|[[:xdigit:]-]{36}\}$)') then null
        when regexp_full_match(cell, '(?s)c?.("([^"\\]|\\.)*"|''([^''\\]|\\.)*''|[^\[\]{}])*.')
            then list_transform(
                    regexp_extract_all(
                        regexp_replace(cell, '^c?.|.$', '', 'g'),
                        '"(?:[^"\\]|\\.)*"|''(?:[^''\\]|\\.)*''|[^,\s][^,]*'
                    ),
                    lambda part: case
                        when regexp_full_match(part, '(?s)".*"|''.*''')
                            then regexp_replace(part[2:-2], '\\(["''\\])', '\1', 'g')
                        when part != 'None' then part
                    end
                )
        else try_cast(cell as varchar[])
    end
);
