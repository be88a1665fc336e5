-- One row per request and candidate. `source_bits` has a bit for each channel that proposed it.
create or replace table work.merged as
select * from stages.snake_merge('work.recall', $channel_sizes, $merge_budget);
