-- One row per combination of the model's channels, with their names.
create or replace table scope.sources as
select
    source_bits::integer as source_bits,
    array_to_string(list_filter($recall_channels, lambda name, i: source_bits & (1 << (i - 1)) > 0), '+')
        as sources
from range(1 << len($recall_channels)) as combinations (source_bits);
