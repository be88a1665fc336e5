-- One row per combination of the model's channels, with their names.
select
    combinations.bits::integer as source_bits,
    string_agg($recall_channels[indexes.bit + 1], '+' order by indexes.bit) as sources
from range(1 << len($recall_channels)) as combinations (bits)
inner join range(len($recall_channels)) as indexes (bit) on combinations.bits & (1 << indexes.bit) > 0
group by combinations.bits;
