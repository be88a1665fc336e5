-- A time whose year comes first, as UTC. Without a zone, it is taken to be UTC already.
create or replace macro incoming.iso_time_of(cell) as (
    coalesce(
        try_cast(
            -- DuckDB reads a zone only after the seconds, and an offset only with no space before it.
            regexp_replace(
                regexp_replace(incoming.with_offset(cell), '^([^:]*:\d\d)([ Z+-])', '\1:00\2'),
                ' ([+-]\d\d:?\d\d)$', '\1'
            ) as timestamptz
        )::timestamp,
        try_strptime(replace(cell, '/', '-'), ['%Y-%m-%d %I:%M:%S %p', '%Y-%m-%d %I:%M %p'])
    )
);
