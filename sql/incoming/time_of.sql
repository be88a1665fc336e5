-- A time in any usual spelling as UTC, or else null. The size of a Unix time tells its unit.
create or replace macro incoming.time_of(cell, date_order) as (
    case
        -- 20240331 could be a date or Unix seconds.
        when length(cell) = 8 and regexp_full_match(cell, '(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d') then null
        when regexp_full_match(cell, '\d{1,11}') then make_timestamp(cell::bigint * 1000000)
        when regexp_full_match(cell, '\d{1,11}\.\d+') then make_timestamp((cell::double * 1e6)::bigint)
        -- As Unix times, 202403311800 and its longer forms would fall in 1976 or after 2500.
        when regexp_full_match(cell, '(19|20)\d{6}[T_ ]?\d{4}(\d\d(\d{3})?)?(\.0+|Z)?')
            then try_strptime(
                    rpad(regexp_replace(cell, '\.0+$|\D', '', 'g'), 17, '0'), '%Y%m%d%H%M%S%g'
                )
        when regexp_full_match(cell, '\d{12,14}(\.\d+)?') then make_timestamp((cell::double * 1e3)::bigint)
        when regexp_full_match(cell, '\d{15,17}') then make_timestamp(cell::bigint)
        when regexp_full_match(cell, '\d{18,19}') then make_timestamp(try_cast(cell as bigint) // 1000)
        when regexp_matches(cell, '^\d{4}[-/]\d') then incoming.iso_time_of(cell)
        else list_transform([incoming.year_first(cell, date_order)], lambda iso: incoming.iso_time_of(iso))[1]
    end
);
