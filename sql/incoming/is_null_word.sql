-- Whether an attribute's text stands for a missing value. `None` or `-` may be a category of its own.
create or replace macro incoming.is_null_word(cell) as (
    (incoming.is_no_value(cell) or cell = 'nan') and cell not in ('None', '-', '--', '?')
);
