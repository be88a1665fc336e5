-- Whether text is how a program writes a missing value, and so is hardly ever a word that someone meant.
create or replace macro incoming.is_null_word(cell) as (
    cell in (
        'NULL', 'null', '(null)', '[NULL]', '\N', 'NaN', 'nan', 'NaT', '<NA>', 'N/A', 'n/a', '#N/A',
        'undefined', '(not set)'
    )
);
