-- One row per trending window, tick of the batch and item that was active in it.
select *
from features.activity_of('moment.ticks', $min_vote - 2 * list_max($recall_windows), $max_seq, 'run.hidden')
anti join run.disguised using (item_key);
