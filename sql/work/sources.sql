-- One row per combination of proposing channels in the batch, with their names.
create or replace table work.sources as
select
    combinations.source_bits,
    string_agg($recall_channels[indexes.bit + 1], '+' order by indexes.bit) as sources
from (select distinct source_bits from work.merged) as combinations
inner join range(len($recall_channels)) as indexes (bit) on combinations.source_bits & (1 << indexes.bit) > 0
group by combinations.source_bits;
