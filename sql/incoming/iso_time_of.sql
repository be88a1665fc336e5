-- A time whose year comes first, as UTC. Without a zone, it is taken to be UTC already.
create or replace macro incoming.iso_time_of(cell) as (
    list_transform(
        -- DuckDB reads a zone only after the seconds.
        [regexp_replace(incoming.with_offset(cell), '^([^:]*:\d\d)([ Z+-])', '\1:00\2')],
        lambda zoned: coalesce(
            try_cast(regexp_replace(zoned, ' ([+-]\d\d:?\d\d)$', '\1') as timestamptz)::timestamp,
            try_strptime(replace(zoned, '/', '-'), '%Y-%m-%d %I:%M:%S %p'),
            try_strptime(replace(zoned, '/', '-'), '%Y-%m-%d %I:%M:%S %p %Z')::timestamp
        )
    )[1]
);
