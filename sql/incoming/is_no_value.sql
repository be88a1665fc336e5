-- Whether text is what a program writes where it has no value. Unlike NA or Nan, none of these is a name.
create or replace macro incoming.is_no_value(cell) as (
    cell in ('NULL', 'null', 'NaN', 'None', 'NaT')
    or lower(cell) in (
        'undefined', 'n/a', 'n.a.', '#n/a', '#na', '#null!', '#ref!', '#value!', '\n', '-', '--', '?', '""',
        'not set', '(not set)', '(not provided)', '(none)', '(null)', '(blank)', '(empty)', '(unknown)',
        '<na>', '<null>', '<nil>', '<none>', '[null]', '[object object]',
        '00000000-0000-0000-0000-000000000000'
    )
);
