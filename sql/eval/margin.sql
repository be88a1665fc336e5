-- Half the width of the 95% confidence interval of a mean over independent requests (normal approximation).
create or replace macro eval.margin(term) as (
    1.96 * stddev_samp(term) / sqrt(count(term))
);
