-- One row per cursor of the batch and trending window. It lasts for as long as batches have these cursors.
create or replace table work.ticks as
with cursors as (select unnest($cursors::integer[]) as last_seq)

select * from features.ticks_of('cursors', $recall_windows);
