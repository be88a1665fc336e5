-- For live events, whose numbers have one spelling. Planning the macros for files would take most of a call.
create or replace macro incoming.number_of(cell) as (cell::double);
create or replace macro incoming.quantity_of(cell) as (cell::double);
