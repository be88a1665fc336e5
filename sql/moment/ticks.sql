-- One row per cursor of the batch and trending window.
with cursors as (select unnest($cursors::integer[]) as last_seq)

select * from features.ticks_of('cursors', $recall_windows);
