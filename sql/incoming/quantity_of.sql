-- A quantity as a number, or else null. It has no three decimals, so 1,000 is a thousand.
create or replace macro incoming.quantity_of(cell) as (
    coalesce(
        incoming.number_of(cell),
        incoming.number_of(incoming.bare_number(cell)),
        incoming.number_of(replace(incoming.bare_number(cell), ',', ''))
    )
);
