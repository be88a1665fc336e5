-- Text without the spaces around it, or null if that leaves nothing.
create or replace macro incoming.trimmed(cell) as (
    nullif(trim(cell), '')
);
