-- One row per combination of proposing channels in the batch, with their names.
create or replace table work.sources as
select
    source_bits,
    array_to_string(list_filter($recall_channels, lambda name, i: (source_bits >> (i - 1)) & 1 = 1), '+')
        as sources
from (select distinct source_bits from work.merged);
