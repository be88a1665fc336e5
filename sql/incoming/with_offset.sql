-- A time with its zone's abbreviation as an offset, or null if that has no single meaning. DuckDB itself
-- takes BST for Bangladesh and CST for Chicago.
create or replace macro incoming.with_offset(cell) as (
    case
        when not regexp_matches(cell, ':[\d.]+ *([AP]M )?[A-Za-z]{3,4}( |$)') then cell
        else list_transform(
                [regexp_extract(
                    cell, '^(.*:[\d.]+(?: *[AP]M)?) *([A-Za-z]{3,4})( .*|$)', ['time', 'zone', 'rest']
                )],
                lambda part: part.time || ' ' || map {
                    'UTC': 'UTC', 'GMT': 'UTC', 'WET': 'UTC', 'WEST': 'GMT+01:00', 'CET': 'GMT+01:00',
                    'MET': 'GMT+01:00', 'CEST': 'GMT+02:00', 'EET': 'GMT+02:00', 'EEST': 'GMT+03:00',
                    'MSK': 'GMT+03:00', 'HKT': 'GMT+08:00', 'SGT': 'GMT+08:00', 'JST': 'GMT+09:00',
                    'KST': 'GMT+09:00', 'AEST': 'GMT+10:00', 'AEDT': 'GMT+11:00', 'NZST': 'GMT+12:00',
                    'NZDT': 'GMT+13:00', 'EDT': 'GMT-04:00', 'EST': 'GMT-05:00', 'CDT': 'GMT-05:00',
                    'MDT': 'GMT-06:00', 'MST': 'GMT-07:00', 'PDT': 'GMT-07:00', 'PST': 'GMT-08:00',
                    'HST': 'GMT-10:00'
                }[upper(part.zone)] || part.rest
            )[1]
    end
);
