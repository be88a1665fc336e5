-- A sort key that puts numeric text in numeric order, ahead of all other text.
create or replace macro features.natural_order(id) as (
    row(coalesce(try_cast(id as double), 'infinity'::double), id)
);
