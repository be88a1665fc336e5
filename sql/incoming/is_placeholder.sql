-- Whether text is a usual way to write a missing number.
create or replace macro incoming.is_placeholder(cell) as (
    lower(cell) in ('na', 'n/a', '#n/a', 'nan', 'null', 'none', '\n', '-', '?')
);
