-- One row per trending window, tick of the batch and item that was active in it.
create or replace table work.activity as
select *
from features.activity_of('work.ticks', $min_vote - 2 * list_max($recall_windows), $max_seq, $last_split);
