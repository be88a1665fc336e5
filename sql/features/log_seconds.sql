-- The natural logarithm of one plus the whole seconds from one time to a later one.
create or replace macro features.log_seconds(earlier, later) as (
    ln(1 + greatest(epoch_us(later) - epoch_us(earlier), 0) // 1000000)
);
