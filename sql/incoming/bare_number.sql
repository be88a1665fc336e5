-- A number without its currency or unit, still as text. Accountants write -12.50 as (12.50) or 12.50-.
create or replace macro incoming.bare_number(cell) as (
    regexp_replace(
        regexp_replace(replace(cell, '−', '-'), '[A-Z]{0,2}\p{Sc}|[A-Z]{3}|kr\.?|zł|Kč|[元円''’\pZ]', '', 'g'),
        '^\(-?(.*)\)$|^(.*\d)-$',
        '-\1\2'
    )
);
