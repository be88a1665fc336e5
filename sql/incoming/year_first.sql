-- A time whose date ends in its year, with that date as in ISO 8601. The time of day and the zone stay.
create or replace macro incoming.year_first(cell, date_order) as (
    case
        when regexp_matches(cell, '^\d\d?[-/.]\d\d?[-/.]\d{4}') and date_order = 'day-first'
            then regexp_replace(cell, '^(\d+)\D(\d+)\D(\d+),?', '\3-\2-\1')
        when regexp_matches(cell, '^\d\d?[-/.]\d\d?[-/.]\d{4}') and date_order = 'month-first'
            then regexp_replace(cell, '^(\d+)\D(\d+)\D(\d+),?', '\3-\1-\2')
        else
            try_strptime(
                regexp_replace(
                    regexp_extract(cell, '^(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.*?\d{4})', 1),
                    '[-,./ ]+', ' ', 'g'
                ),
                ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y']
            )::date::varchar || regexp_extract(cell, '\d{4},?(?: at| -)?(.*)', 1)
    end
);
