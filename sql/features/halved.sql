-- What is left of 1 from one time to a later one, if it halves every so many `days`.
create or replace macro features.halved(earlier, later, days) as (
    pow(0.5, greatest(epoch(later) - epoch(earlier), 0) / 86400 / days)
);
