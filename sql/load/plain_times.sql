-- The same for a call whose times are all in the form of ISO 8601.
create or replace macro incoming.time_of(cell, date_order) as (try_cast(cell as timestamptz)::timestamp);
create or replace macro incoming.with_offset(cell) as (cell);
