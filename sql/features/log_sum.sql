-- A sum of fading counts on a logarithmic scale, on which a twentieth of one event still shows.
create or replace macro features.log_sum(term) as (
    ln(1 + 20 * features.exact_sum(term))
);
