-- A sum in fixed point (nine decimals). Unlike a floating-point sum, it does not depend on row order.
create or replace macro features.exact_sum(term) as (
    sum((term * 1e9)::bigint)::double / 1e9
);
